package sdk

import (
	"context"
	"errors"
	"slices"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A GitLoan names a confined run that is to be able to write to git.
type GitLoan struct {
	// RunID is that of the run's log, and Dir the absolute folder that it starts in.
	RunID, Dir string
	// Index is set for a git hook. It is the absolute path of the index that git has given the hook.
	Index string
}

// A GitOutcome tells how what a run did to git was taken.
type GitOutcome struct {
	// Remarks are sentences for the agent.
	Remarks []string
	// Refused means that something which the run's git reported as done is not done.
	Refused bool
}

// A GitLender gives confined runs, to which the real git folder is read-only, one of their own. One installed plugin
// provides it. Its process may be replaced between Lend and Collect, and Collect never comes if the host is killed.
type GitLender interface {
	// Lend returns flags to add to the wrapper of the run's programs.
	Lend(ctx context.Context, s *Session, loan GitLoan) ([]string, error)
	// Collect brings what the run did into the real repository.
	Collect(ctx context.Context, s *Session, loan GitLoan) (GitOutcome, error)
}

// BorrowGit lets a run's programs write to git, if a plugin is a [GitLender]. Start them with the session that it
// returns. If run is not nil they are recorded too, as by [RecordPrograms], and their step has what they did to git.
//
// Call finish once when they have ended; it works after ctx has.
func BorrowGit(
	ctx context.Context,
	s *Session,
	loan GitLoan,
	run *Run,
) (_ *Session, finish func() (GitOutcome, Changes)) {
	ctx = context.WithoutCancel(ctx)
	request := func(collect bool) *gitRequest {
		return &gitRequest{LendGitRequest: &pluginv1.LendGitRequest{
			Session: s.wire, RunId: loan.RunID, Dir: validText(loan.Dir), Index: validText(loan.Index), Collect: collect,
		}}
	}
	lend, collect := request(false), request(true)
	host := &recorderViaHost{session: s, git: lend}
	borrower, isWrapped, endRecording := new(*s), false, func() Changes { return Changes{} }
	if run != nil {
		borrower, isWrapped, endRecording = recordPrograms(ctx, s, *run, host)
	}
	host.sendGit(ctx)
	borrower.Wrapper = slices.Concat(borrower.Wrapper, lend.answer.GetFlags())
	isLent := len(lend.answer.GetFlags()) > 0
	if isLent && isWrapped {
		// The recorder's wrapper takes a new .git away, and the lender makes a real one in its place.
		borrower.Wrapper = append(borrower.Wrapper, "--new-git-is-replaced")
	}

	return borrower, func() (GitOutcome, Changes) {
		if isLent {
			host.git = collect
		}
		changes := endRecording()
		host.sendGit(ctx)
		return outcomeOf(lend, collect), changes
	}
}

// A gitRequest is a request to lend or to collect, with its answer once it has been sent.
type gitRequest struct {
	*pluginv1.LendGitRequest
	answer *pluginv1.LendGitResponse
	err    error
}

func (r *gitRequest) noteAnswer(answer *pluginv1.LendGitResponse, err error) {
	r.answer, r.err = answer, err
	if fault := answer.GetFault(); fault != "" {
		r.err = errors.New(fault)
	}
}

func outcomeOf(lend, collect *gitRequest) GitOutcome {
	switch {
	case lend.err != nil && !errors.Is(lend.err, errNoHost):
		return GitOutcome{Remarks: []string{"this command could read .git, but not write it: " + lend.err.Error()}}
	case errors.Is(collect.err, context.Canceled):
		return GitOutcome{} // this plugin is exiting, and the lender collects a run that has ended by itself
	case collect.err != nil:
		return GitOutcome{Remarks: []string{
			"what the command did to git may not be in the real repository until your next one: " + collect.err.Error(),
		}}
	}
	return GitOutcome{Remarks: collect.answer.GetRemarks(), Refused: collect.answer.GetRefused()}
}

// LendGit implements the protocol.
func (s *server) LendGit(ctx context.Context, req *pluginv1.LendGitRequest) (*pluginv1.LendGitResponse, error) {
	if s.plugin.GitLender == nil {
		return s.UnimplementedCoordinationServiceServer.LendGit(ctx, req)
	}
	s.busy.add()
	defer s.busy.done()
	var flags []string
	var outcome GitOutcome
	err := func() (err error) {
		defer s.contain("lending a git folder", &err)
		session := sessionFromProto(req.GetSession())
		loan := GitLoan{RunID: req.GetRunId(), Dir: req.GetDir(), Index: req.GetIndex()}
		if req.GetCollect() {
			outcome, err = s.plugin.GitLender.Collect(s.bind(ctx), session, loan)
		} else {
			flags, err = s.plugin.GitLender.Lend(s.bind(ctx), session, loan)
		}
		return err
	}()
	if err != nil {
		return &pluginv1.LendGitResponse{Fault: validText(err.Error())}, nil
	}
	return &pluginv1.LendGitResponse{
		Flags:   validTexts(flags),
		Remarks: validTexts(outcome.Remarks),
		Refused: outcome.Refused,
	}, nil
}
