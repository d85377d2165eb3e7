package runs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// goingName is the folder of the store that has an empty file for each run in
// progress, so that those are found without reading all the others.
const goingName = "going"

func goingMark(folder string) string {
	return filepath.Join(filepath.Dir(folder), goingName, filepath.Base(folder))
}

func markGoing(folder string) error {
	mark := goingMark(folder)
	err := os.WriteFile(mark, nil, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(mark), 0o700) == nil {
		err = os.WriteFile(mark, nil, 0o600)
	}
	return err
}

// Paths returns those that change when a run begins or ends.
func Paths(stateDir string) []string { return []string{filepath.Join(stateDir, storeName, goingName)} }

// Going returns every agent's runs that are in progress, oldest first.
func Going(stateDir string) (records []*Record) {
	store := home(stateDir)
	for _, mark := range slices.Backward(folders(filepath.Join(store, goingName))) {
		r, err := read(filepath.Join(store, filepath.Base(mark)))
		switch {
		case err == nil && r.State == Running:
			records = append(records, r)
		case err == nil:
			_ = os.Remove(mark) // its process was killed
		}
	}
	return records
}

// Read returns any agent's run, for the operator.
func Read(stateDir, id string) (*Record, error) {
	if isID(id) {
		r, err := read(filepath.Join(home(stateDir), id))
		if !errors.Is(err, fs.ErrNotExist) {
			return r, err
		}
	}
	return nil, sdk.Errorf(sdk.CodeNotFound, "run %s is not kept", clip.Line(id, 100))
}

// StopAll stops an agent's runs, whatever process runs them, and returns them when they have ended.
func StopAll(ctx context.Context, stateDir, owner string) (stopped []*Record, err error) {
	stopped = slices.DeleteFunc(Going(stateDir), func(r *Record) bool { return r.Owner != owner })
	for _, r := range stopped {
		err = errors.Join(err, r.cancel())
	}
	for i, r := range stopped {
		if ended, fault := r.Await(ctx, Wait{Limit: stopWait}); fault == nil {
			stopped[i] = ended
		}
	}
	return stopped, err
}

// note returns how the run stands, for the operator's log.
func (r *Record) note() sdk.RunNote {
	note := sdk.RunNote{ID: r.ID, Status: r.Status()}
	if r.State == Finished {
		note.ExitCode = r.ExitCode()
	}
	for i := range r.Steps {
		stderr := r.StepOutputs(r.Outputs(), i)[Stderr]
		end := excerpt{tail: stderr.read(max(stderr.From, stderr.To-maxRemarks), stderr.To)}
		for line := range strings.Lines(end.takeRemarks()) {
			note.Refused = append(note.Refused, strings.TrimSpace(strings.TrimPrefix(line, remarkPrefix)))
		}
	}
	return note
}

// logEnd puts in the operator's log the end of a run that has outlasted its call.
func (r *run) logEnd() {
	note := r.note()
	arguments, _ := json.Marshal(map[string]string{"command": r.Summary()})
	_ = audit.Open(r.session.StateDir).Append(audit.Record{ // the host reports a log that cannot be written
		Time: time.Now(), Owner: r.Owner, Session: r.session.ID, Root: r.Root, Project: r.session.Project,
		Tool: r.session.Tool, Effect: "exec", Status: audit.StatusRunEnded, DurationMS: float64(r.Duration.Milliseconds()),
		Input: json.RawMessage(audit.Summarise(secrets.Of(r.Root, nil).JSON(arguments))),
		Run:   &audit.Run{ID: r.ID, Status: note.Status, ExitCode: note.ExitCode, Remarks: audit.Shorten(note.Refused)},
	})
}
