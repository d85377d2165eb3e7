// Package runs runs commands, and keeps their state and output on disk, where
// any process can read them and a crash loses neither. It is the one way in which
// lds runs a program that an agent chose or can edit, and all runs share one store.
//
// A run is a folder. Its journal gains a line, a whole Record, at each change,
// and is locked by the process that runs it. So a run whose last line says
// running, and whose journal is not locked, was interrupted.
//
// A stream keeps its first 16 MiB, and at least its last 8. About the latest 600 runs are kept, within 512 MiB. A
// wait for a pattern can miss a match of over 8 KiB.
package runs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/store"
)

const (
	formatVersion = 1
	storeName     = "runs"
	journalName   = "journal"
)

// State is how far a run, or one of its steps, has come.
type State string

// The states. A step that has not begun is Pending, or Skipped once the run is over.
const (
	Pending     State = "pending"
	Running     State = "running"
	Finished    State = "finished"
	TimedOut    State = "timed_out"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted"
	Skipped     State = "skipped"
)

// Kind says what a run's steps are.
type Kind string

// A Shell, Recipe or Hook run has one step. The others have one for each target.
const (
	Shell Kind = "shell"
	// Command is a program that is run with no shell.
	Command Kind = "command"
	Recipe  Kind = "recipe"
	Tests   Kind = "run_tests"
	Lint    Kind = "run_lint"
	Format  Kind = "run_format"
	Setup   Kind = "run_setup"
	Hook    Kind = "git_hook"
)

// A Record is what is known of a run.
type Record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Owner   string `json:"owner"`
	Root    string `json:"root"`
	Kind    Kind   `json:"kind"`
	// Dir is the project or worktree that the run is for.
	Dir      string        `json:"dir"`
	Notes    []string      `json:"notes,omitempty"`
	State    State         `json:"state"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"duration"`
	Steps    []Step        `json:"steps"`
	// Changes is the run's undo step, once it has ended.
	Changes sdk.Changes `json:"changes,omitzero"`
	// URL is where the user can reach a server that the run started.
	URL string `json:"url,omitempty"`
	// TakesInput says that standard input was left open for [Record.Send].
	TakesInput bool `json:"takes_input,omitempty"`
	// Terminal says that its streams are a terminal, whose output counts as standard output.
	Terminal bool `json:"terminal,omitempty"`

	// Matched says whether the wait that returned this Record found its pattern.
	// It is nil if there was no pattern.
	Matched *bool `json:"-"`

	folder string
}

// A Step is one command of a run.
type Step struct {
	// Name is that of the recipe or the target.
	Name string `json:"name"`
	// Dir is where its commands run, and Command what is shown of them.
	Dir     string   `json:"dir"`
	Command []string `json:"command,omitempty"`
	// MaxOutput, if set, bounds what a result shows of its output.
	MaxOutput int `json:"max_output,omitempty"`

	State    State `json:"state"`
	ExitCode int   `json:"exit_code"`
	// Signal names the signal that ended its program, if one did.
	Signal   string        `json:"signal,omitempty"`
	Duration time.Duration `json:"duration"`
	// From is where its output begins in each stream.
	From Position `json:"from"`
	// NoTests says that a test command ended without running a test.
	// Selected says that the caller had asked for particular tests.
	NoTests  bool `json:"no_tests,omitempty"`
	Selected bool `json:"selected,omitempty"`
}

// home returns the folder that holds all runs.
func home(stateDir string) string {
	adoptOldRuns(stateDir)
	return filepath.Join(stateDir, storeName)
}

// Open returns a run of the caller's, or one that another agent made in the same root.
func (rn *Runner) Open(s *sdk.Session, id string) (*Record, error) {
	missing := sdk.Errorf(
		sdk.CodeNotFound,
		"log not found: %s; %s without task_id lists the runs that are kept",
		clip.Line(id, 100), rn.LogsTool,
	)
	if !isID(id) {
		return nil, missing
	}
	r, err := read(filepath.Join(home(s.StateDir), id))
	if err != nil && sdk.AsError(err).Code == store.CodeUnreadable {
		return nil, err
	}
	if err != nil || r.Owner != s.Owner && r.Root != s.Root {
		return nil, missing
	}
	return r, nil
}

// OpenOwn is Open for a caller that means to stop the run or type into it.
func (rn *Runner) OpenOwn(s *sdk.Session, id string) (*Record, error) {
	r, err := rn.Open(s, id)
	if err == nil && r.State == Running && r.Owner != s.Owner {
		return nil, sdk.Errorf(sdk.CodeNotOwned, "run %s is another agent's, and only that one can control it", r.ID)
	}
	return r, err
}

// List returns the caller's latest count runs and any older one that is still
// going, newest first. The note says how many more are kept, if any are.
func (rn *Runner) List(s *sdk.Session, count int) (records []*Record, note string) {
	older := 0
	for _, folder := range folders(home(s.StateDir)) {
		switch r, err := read(folder); {
		case err != nil || r.Owner != s.Owner:
		case len(records) < count || r.State == Running:
			records = append(records, r)
		default:
			older++
		}
	}
	if older > 0 {
		note = fmt.Sprintf("%d older runs are kept. Raise limit to list them.", older)
	}
	return records, note
}

// newID returns an id that sorts by time.
func newID(now time.Time) string { return fmt.Sprintf("%016x-%x", now.UnixNano(), os.Getpid()) }

func isID(id string) bool { return id != "" && strings.Trim(id, "0123456789abcdef-") == "" }

// folders returns those of all runs, newest first.
func folders(home string) (paths []string) {
	entries, _ := os.ReadDir(home) // there is none before the first run
	for _, entry := range slices.Backward(entries) {
		if isID(entry.Name()) {
			paths = append(paths, filepath.Join(home, entry.Name()))
		}
	}
	return paths
}

// live reports whether a process is still running the run in folder.
func live(folder string) bool {
	probe := flock.New(filepath.Join(folder, journalName), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = probe.Close() }()
	free, err := probe.TryRLock()
	return !free && err == nil
}

func read(folder string) (*Record, error) {
	// Ask first: the last line is written before the lock is let go.
	running := live(folder)
	journal, err := os.ReadFile(filepath.Join(folder, journalName))
	if err != nil {
		return nil, err
	}
	whole := journal[:max(0, bytes.LastIndexByte(journal, '\n'))]
	r := &Record{folder: folder}
	err = json.Unmarshal(whole[bytes.LastIndexByte(whole, '\n')+1:], r)
	switch {
	case r.Version > formatVersion:
		return nil, sdk.Errorf(store.CodeUnreadable, "run %s was made by a newer plugin; upgrade this one", r.ID)
	case err != nil || len(r.Steps) == 0:
		return nil, os.ErrNotExist
	case r.State == Running && running:
		r.Duration = time.Since(r.Started)
	case r.State == Running:
		r.end(Interrupted)
	}
	return r, nil
}

// end gives the run its last state, and its unfinished steps theirs.
func (r *Record) end(state State) {
	r.State = state
	for i := range r.Steps {
		switch step := &r.Steps[i]; step.State {
		case Running:
			step.State, step.ExitCode = state, -1
		case Pending:
			step.State = Skipped
		}
	}
}

// ExitCode returns the first exit code of its steps that is not 0, or nil while the run is going.
func (r *Record) ExitCode() *int {
	if r.State == Running {
		return nil
	}
	code := 0
	for _, step := range r.Steps {
		code = cmp.Or(code, step.ExitCode)
		if step.NoTests && step.Selected {
			code = cmp.Or(code, 1) // the tests that were asked for do not exist
		}
	}
	return &code
}

// Status returns a few words on how far the run has come.
func (r *Record) Status() string { return Status(r.State, *cmp.Or(r.ExitCode(), new(0))) }

// Status returns a few words on how far a run or a step has come, as in "exit code 2".
func Status(state State, exitCode int) string {
	if state == Finished {
		return fmt.Sprintf("exit code %d", exitCode)
	}
	return strings.ReplaceAll(string(state), "_", " ")
}
