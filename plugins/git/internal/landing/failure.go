package landing

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
)

// A failedCheck is the details of a checks_failed error.
type failedCheck struct {
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
	// TaskID is the run that has all of the output.
	TaskID string   `json:"task_id"`
	Output string   `json:"output"`
	Notes  []string `json:"notes,omitempty"`
	// TargetFails says that the target fails its checks without the work too.
	TargetFails bool `json:"target_fails,omitempty"`
}

// PlainText returns the output, and then the notes.
func (f failedCheck) PlainText() string { return f.Output + strings.Join(f.Notes, "\n") }

// blame returns the error for work that makes a check fail.
func (f failedCheck) blame(work queue.Entry) error {
	return sdk.Errorf(CodeChecksFailed,
		"nothing landed: %s failed on the commits of %s joined with %s (%s). Fix that on your branch, commit, and "+
			"call again. If it passes there, first bring %[3]s into your branch, and commit all that the check needs",
		f.Tool, work.Branch, work.Into, f.Summary).WithDetails(f)
}

// excuse returns the error for work that fails on a target which fails by itself, as in target.
func (f failedCheck) excuse(work queue.Entry, target *failedCheck) error {
	f.TargetFails = true
	return sdk.Errorf(CodeChecksFailed,
		"nothing landed: %s itself is red. It already fails %s without your work (%s; run %s), so the failure "+
			"below need not be yours. Work that makes the checks pass can land: fix %[1]s on your branch, "+
			"or call again when someone has",
		work.Into, target.Tool, target.Summary, target.TaskID).WithDetails(f)
}

// failureOf prepares an error for another process.
func failureOf(err error) *queue.Failure {
	e := sdk.AsError(err)
	failure := &queue.Failure{Code: e.Code, Message: e.Message}
	if e.Details != nil {
		failure.Details, _ = sdk.Marshal(e.Details)
	}
	if texter, ok := e.Details.(sdk.PlainTexter); ok {
		failure.Text = texter.PlainText()
	}
	return failure
}

// errorOf undoes failureOf.
func errorOf(failure *queue.Failure) error {
	err := sdk.Errorf(failure.Code, "%s", failure.Message)
	switch {
	case failure.Text != "":
		return err.WithDetails(detailsWithText{failure.Details, failure.Text})
	case failure.Details != nil:
		return err.WithDetails(failure.Details)
	}
	return err
}

type detailsWithText struct {
	encoded json.RawMessage
	text    string
}

func (d detailsWithText) MarshalJSON() ([]byte, error) { return d.encoded, nil }

func (d detailsWithText) PlainText() string { return d.text }

func nothingLanded(err error) error { return fmt.Errorf("nothing landed: %w", err) }
