package sdk

import (
	"context"
	"time"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// CodeChecksUnavailable means that the plugin which knows the project's checks is not in service.
const CodeChecksUnavailable = "checks_unavailable"

// Checks are the commands by which a project tells whether its files are sound.
type Checks struct {
	// Names are those of the checks, in the order that they run. There may be none.
	Names []string
	// Setup names the command that installs what they need, if there is one. It is started as a check is.
	Setup string
	// Definition says what they run, in lines for a person. Two checkouts have the
	// same Definition only if they have the same checks, so it holds no path of either.
	Definition string
	// Fault says what is not understood of the project's settings. Checks may then be missing.
	Fault string
	// Files are the absolute paths in the checkout from which checks are read, present or not.
	Files []string
	// Note says why there are no checks, and how to add some.
	Note string
}

// A CheckPlan says how to run one check.
type CheckPlan struct {
	// Dir is the top of a checkout of the session's repository.
	Dir string
	// Name is one of Checks.Names, or Checks.Setup.
	Name string
	// Apart is for a checkout that is thrown away afterwards. The check shares
	// nothing with the agent's other runs, and makes no undo step.
	Apart bool
	// Wait is how long to wait for its end. After that it goes on in the background.
	Wait time.Duration
}

// A CheckRun is a run of one check.
type CheckRun struct {
	// ID works wherever a run's id does.
	ID string
	// Passed is false while it is Running.
	Running, Passed bool
	// NoTests names its test commands that found no test to run. They count as passed.
	NoTests []string
	Summary string
	// Output is a bounded part of what the commands that failed have printed.
	Output string
	Notes  []string
}

// A Checker knows a project's checks, and runs them. One installed plugin provides
// it, and the host sends it the requests of all others, whichever tools the agent has.
type Checker interface {
	// Find returns the checks that apply in the checkout whose top is dir.
	Find(ctx context.Context, s *Session, dir string) (Checks, error)
	// Start starts a check. The session is as that of an Exec tool.
	Start(ctx context.Context, s *Session, plan CheckPlan) (CheckRun, error)
	// Await waits for the end of a run, and stops it if ctx ends first. A run
	// that was cut off has neither passed nor failed, and so is an error.
	Await(ctx context.Context, s *Session, id string) (CheckRun, error)
}

// FindChecks asks, through the host, for the checks that apply in the checkout
// whose top is dir. If no installed plugin is a [Checker], there are none.
func FindChecks(ctx context.Context, s *Session, dir string) (Checks, error) {
	if s.wire.GetHostId() == "" {
		return Checks{Note: "no host is there to ask for them."}, nil
	}
	find := &pluginv1.FindChecksRequest{Session: s.wire, Dir: validText(dir)}
	answer, err := askHost(ctx, s, &pluginv1.HostRequest{Request: &pluginv1.HostRequest_FindChecks{FindChecks: find}})
	found := answer.GetFindChecks()
	if failure := found.GetError(); failure != nil {
		err = errorFromProto(failure)
	}
	return Checks{
		Names: found.GetNames(), Setup: found.GetSetup(), Definition: found.GetDefinition(),
		Fault: found.GetFault(), Files: found.GetFiles(), Note: found.GetNote(),
	}, err
}

// StartCheck has the [Checker] run a check as the session's agent: confined, and in
// the audit log. Only a tool that may write can ask for that.
func StartCheck(ctx context.Context, s *Session, plan CheckPlan) (CheckRun, error) {
	return runCheck(ctx, s, &pluginv1.RunCheckRequest{
		Session: s.wire, Dir: validText(plan.Dir), Name: plan.Name, Apart: plan.Apart, WaitMs: plan.Wait.Milliseconds(),
	})
}

// AwaitCheck waits for the end of a run that [StartCheck] left running. The end of ctx stops the run.
func AwaitCheck(ctx context.Context, s *Session, id string) (CheckRun, error) {
	return runCheck(ctx, s, &pluginv1.RunCheckRequest{Session: s.wire, RunId: id})
}

func runCheck(ctx context.Context, s *Session, req *pluginv1.RunCheckRequest) (CheckRun, error) {
	answer, err := askHost(ctx, s, &pluginv1.HostRequest{Request: &pluginv1.HostRequest_RunCheck{RunCheck: req}})
	run := answer.GetRunCheck()
	if failure := run.GetError(); failure != nil {
		err = errorFromProto(failure)
	}
	return CheckRun{
		ID: run.GetRunId(), Running: run.GetRunning(), Passed: run.GetPassed(), NoTests: run.GetNoTests(),
		Summary: run.GetSummary(), Output: run.GetOutput(), Notes: run.GetNotes(),
	}, err
}

// FindChecks implements the protocol.
func (s *server) FindChecks(
	ctx context.Context,
	req *pluginv1.FindChecksRequest,
) (*pluginv1.FindChecksResponse, error) {
	if s.plugin.Checker == nil {
		return s.UnimplementedCoordinationServiceServer.FindChecks(ctx, req)
	}
	found, err := func() (_ Checks, err error) {
		defer s.contain("finding the checks", &err)
		return s.plugin.Checker.Find(s.bind(ctx), sessionFromProto(req.GetSession()), req.GetDir())
	}()
	if err != nil {
		return &pluginv1.FindChecksResponse{Error: errorResult(err).GetError()}, nil
	}
	return &pluginv1.FindChecksResponse{
		Names: found.Names, Setup: found.Setup, Definition: validText(found.Definition),
		Fault: validText(found.Fault), Files: validTexts(found.Files), Note: validText(found.Note),
	}, nil
}

// RunCheck implements the protocol.
func (s *server) RunCheck(ctx context.Context, req *pluginv1.RunCheckRequest) (*pluginv1.RunCheckResponse, error) {
	if s.plugin.Checker == nil {
		return s.UnimplementedCoordinationServiceServer.RunCheck(ctx, req)
	}
	s.busy.add()
	defer s.busy.done()
	run, err := func() (_ CheckRun, err error) {
		defer s.contain("running a check", &err)
		session := sessionFromProto(req.GetSession())
		session.Effect = Exec
		if id := req.GetRunId(); id != "" {
			return s.plugin.Checker.Await(s.bind(ctx), session, id)
		}
		wait := time.Duration(req.GetWaitMs()) * time.Millisecond
		plan := CheckPlan{Dir: req.GetDir(), Name: req.GetName(), Apart: req.GetApart(), Wait: wait}
		return s.plugin.Checker.Start(s.bind(ctx), session, plan)
	}()
	if err != nil {
		return &pluginv1.RunCheckResponse{Error: errorResult(err).GetError()}, nil
	}
	return &pluginv1.RunCheckResponse{
		RunId: run.ID, Running: run.Running, Passed: run.Passed, NoTests: validTexts(run.NoTests),
		Summary: validText(run.Summary), Output: validText(run.Output), Notes: validTexts(run.Notes),
	}, nil
}
