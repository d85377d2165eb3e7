package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Run describes work that is about to change the project's files.
type Run struct {
	// Dir is the absolute folder that the work starts in. The whole checkout that
	// holds it is watched. A [Recorder] gets no Dir when the host records a whole call.
	Dir string
	// Paths, if set, are the only absolute paths that the work may change.
	Paths []string
	// Refs, if set, are the git refs of Dir's checkout that the work may move: a branch's
	// full name, or "HEAD", which takes in the branches that it is on before and after.
	// The work then changes no file but those of Paths.
	Refs []string
	// Summary is a few words for the history, such as the command.
	Summary string
	// LogID is the id under which the run's output is kept, if it is.
	LogID string
	// ProgramsOnly tells a [Recorder] that the run comes from [RecordPrograms].
	ProgramsOnly bool
	// Background says that the agent does not wait for the work, so a person is likely to work beside it.
	Background bool
	// Deletes tells a [Recorder] that the run comes from [RecordDeletion].
	Deletes bool
}

// Changes tells what a run changed. Embed it in a tool's result.
type Changes struct {
	// Changed is a bounded list, and MoreChanged counts the paths left out of it.
	Changed     []Change `json:"changed,omitempty"`
	MoreChanged int      `json:"more_changed,omitempty"`
	// SnapshotID names the undo step. It is empty if nothing changed.
	SnapshotID string `json:"snapshot_id,omitempty"`
	// CannotUndo holds a sentence for each change that the step does not cover.
	CannotUndo []string `json:"cannot_undo,omitempty"`
}

// A Change is one path that a run changed.
type Change struct {
	Path string `json:"path"`
	// Kind is "added", "modified" or "deleted".
	Kind string `json:"kind"`
}

// Lines returns the changes as lines of plain text, or "" if there are none.
func (c Changes) Lines() string {
	var text strings.Builder
	for _, change := range c.Changed {
		fmt.Fprintf(&text, "%s: %s\n", change.Kind, quoteIfControl(change.Path))
	}
	if c.MoreChanged > 0 {
		fmt.Fprintf(&text, "and %d more changed\n", c.MoreChanged)
	}
	if c.SnapshotID != "" {
		fmt.Fprintf(&text, "snapshot_id: %s\n", c.SnapshotID)
	}
	for _, sentence := range c.CannotUndo {
		fmt.Fprintf(&text, "cannot be undone: %s\n", quoteIfControl(sentence))
	}
	return text.String()
}

// quoteIfControl keeps a name with a line break from passing for another line.
func quoteIfControl(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// RecordRun makes all that changes from now until finish is called one undo
// step. Call finish once, however the work ends; it works after ctx has ended.
//
// The host does this by itself around each call of an Exec tool. So RecordRun is
// for work that outlasts its call, in a tool that sets RecordsOwnRuns, and for
// a Write tool that replaces the project's files.
//
// If the operator has turned recording off, the Changes are empty. If recording
// fails, or no plugin keeps an undo history, their CannotUndo says why.
func RecordRun(ctx context.Context, s *Session, run Run) (finish func() Changes) {
	run.ProgramsOnly, run.Deletes = false, false
	_, finish, _ = record(ctx, s, run, recorderOf(ctx, s))
	return finish
}

// RecordDeletion is [RecordRun] for work that deletes the run's Paths, and can do without.
// It fails if the step would lack something that cannot be rebuilt. There is then nothing to finish.
func RecordDeletion(ctx context.Context, s *Session, run Run) (finish func() Changes, err error) {
	run.ProgramsOnly, run.Deletes = false, true
	_, finish, err = record(ctx, s, run, recorderOf(ctx, s))
	if err != nil && !errors.Is(err, errNoHost) {
		return nil, err
	}
	return finish, nil
}

// RecordPrograms is [RecordRun] for work that changes files only through programs.
// Start them with the session that it returns, whose Wrapper lets the recorder tell
// their changes from those that others make meanwhile.
func RecordPrograms(ctx context.Context, s *Session, run Run) (recorded *Session, finish func() Changes) {
	recorded, _, finish = recordPrograms(ctx, s, run, recorderOf(ctx, s))
	return recorded, finish
}

// recordPrograms also reports whether the recorder has put a wrapper of its own in front of the programs.
func recordPrograms(
	ctx context.Context, s *Session, run Run, recorder wireRecorder,
) (_ *Session, isWrapped bool, finish func() Changes) {
	confining, err := Wrapper(ctx, s)
	run.ProgramsOnly = err == nil && len(confining) > 0
	run.Deletes = false
	recording, finish, _ := record(ctx, s, run, recorder)
	copied := *s
	if run.ProgramsOnly {
		copied.Wrapper = slices.Concat(recording, confining)
	}
	return &copied, run.ProgramsOnly && len(recording) > 0, finish
}

// record begins a run. If that fails, finish reports the error too.
func record(
	ctx context.Context, s *Session, run Run, recorder wireRecorder,
) (wrapper []string, finish func() Changes, _ error) {
	begin := &pluginv1.BeginRunRequest{
		Session: s.wire, Dir: validText(run.Dir), Paths: validTexts(run.Paths), Summary: validText(run.Summary),
		ProgramsOnly: run.ProgramsOnly, LogId: run.LogID, Background: run.Background, Refs: validTexts(run.Refs),
		Deletes: run.Deletes,
	}
	ctx = context.WithoutCancel(ctx)
	begun, err := recorder.BeginRun(ctx, begin)
	if warning := begun.GetWarning(); warning != "" {
		err = errors.New(warning)
	}
	return begun.GetWrapper(), func() Changes {
		var ended *pluginv1.EndRunResponse
		if id := begun.GetRunId(); id != "" {
			ended, err = recorder.EndRun(ctx, &pluginv1.EndRunRequest{Session: s.wire, RunId: id})
		}
		if err != nil && !errors.Is(err, errNoHost) {
			return Changes{CannotUndo: []string{"this run was not recorded: " + err.Error()}}
		}
		return changesFromProto(ended)
	}, err
}

func changesFromProto(wire *pluginv1.EndRunResponse) Changes {
	changes := Changes{
		MoreChanged: int(wire.GetMoreChanged()), SnapshotID: wire.GetSnapshotId(), CannotUndo: wire.GetCannotUndo(),
	}
	for _, change := range wire.GetChanged() {
		changes.Changed = append(changes.Changed, Change{Path: change.GetPath(), Kind: change.GetKind()})
	}
	return changes
}

// A Recorder keeps the undo history of runs. One installed plugin provides it,
// and the host sends it the runs of all plugins. Its process may be replaced
// between Begin and End, and End never comes if the host is killed.
type Recorder interface {
	// Begin saves what is needed to undo a run of the named tool. arguments are
	// those of the call, if the run has no Dir.
	Begin(ctx context.Context, s *Session, tool string, arguments json.RawMessage, run Run) (Recording, error)
	// End finds what has changed since Begin, and makes that an undo step.
	End(ctx context.Context, s *Session, id string) (Changes, error)
}

// A Recording is a run that a [Recorder] has begun.
type Recording struct {
	// ID is passed to End. It is empty if the operator has turned recording off.
	ID string
	// Wrapper may be set if the run has ProgramsOnly. It goes in front of the
	// confining wrapper of each of the run's programs, and must take out of the
	// checkout each .git that they make.
	Wrapper []string
}

// BeginRun implements the protocol.
func (s *server) BeginRun(ctx context.Context, req *pluginv1.BeginRunRequest) (*pluginv1.BeginRunResponse, error) {
	if s.plugin.Recorder == nil {
		return s.UnimplementedCoordinationServiceServer.BeginRun(ctx, req)
	}
	s.busy.add()
	defer s.busy.done()
	recording, err := func() (_ Recording, err error) {
		defer s.contain("recording a run", &err)
		session := sessionFromProto(req.GetSession())
		run := Run{
			Dir: req.GetDir(), Paths: req.GetPaths(), Refs: req.GetRefs(), Summary: req.GetSummary(),
			LogID: req.GetLogId(), ProgramsOnly: req.GetProgramsOnly(), Background: req.GetBackground(),
			Deletes: req.GetDeletes(),
		}
		return s.plugin.Recorder.Begin(s.bind(ctx), session, session.Tool, req.GetArgumentsJson(), run)
	}()
	if err != nil {
		return &pluginv1.BeginRunResponse{Warning: validText(err.Error())}, nil
	}
	return &pluginv1.BeginRunResponse{RunId: recording.ID, Wrapper: recording.Wrapper}, nil
}

// EndRun implements the protocol.
func (s *server) EndRun(ctx context.Context, req *pluginv1.EndRunRequest) (*pluginv1.EndRunResponse, error) {
	if s.plugin.Recorder == nil {
		return s.UnimplementedCoordinationServiceServer.EndRun(ctx, req)
	}
	s.busy.add()
	defer s.busy.done()
	changes, err := func() (_ Changes, err error) {
		defer s.contain("recording a run", &err)
		return s.plugin.Recorder.End(s.bind(ctx), sessionFromProto(req.GetSession()), req.GetRunId())
	}()
	if err != nil {
		changes.CannotUndo = append(changes.CannotUndo, "this run was not recorded: "+err.Error())
	}
	reply := &pluginv1.EndRunResponse{
		MoreChanged: int64(changes.MoreChanged), SnapshotId: changes.SnapshotID, CannotUndo: validTexts(changes.CannotUndo),
	}
	for _, change := range changes.Changed {
		reply.Changed = append(reply.Changed, &pluginv1.Change{Path: validText(change.Path), Kind: change.Kind})
	}
	return reply, nil
}
