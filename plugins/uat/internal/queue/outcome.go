package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/lds/lds/sdk"
)

// An Outcome is what a runner found.
type Outcome struct {
	Result      Verdict      `json:"result"`
	Summary     string       `json:"summary"`
	StepResults []StepResult `json:"step_results"`
	Environment Environment  `json:"environment"`
}

// A StepReport is what any runner says of a step.
type StepReport struct {
	Index      int     `json:"step_index" desc:"The step, counted from 0" min:"0"`
	Status     Verdict `json:"status" desc:"What came of the step" enum:"passed,failed,skipped"`
	Actual     string  `json:"actual,omitempty" desc:"What the page showed" max:"10000"`
	Notes      string  `json:"notes,omitempty" desc:"Anything else of note" max:"10000"`
	Screenshot string  `json:"screenshot_path,omitempty" desc:"An image, from the queue's folder" max:"1000"`
}

// A StepResult adds what the worker records. One that was decoded keeps its unknown keys.
type StepResult struct {
	StepReport
	// Secret says that the step typed into a password field, and Plain into any other.
	Secret         bool     `json:"secret,omitempty"`
	Plain          bool     `json:"plain_field,omitempty"`
	ConsoleErrors  []string `json:"console_errors,omitempty"`
	FailedRequests []string `json:"failed_requests,omitempty"`
	// PNG is a screenshot for [Queue.Complete] to store.
	PNG []byte `json:"-"`

	raw []byte
}

type plainStepResult StepResult

// UnmarshalJSON passes over a key of another type: other runners may use our names.
func (r *StepResult) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*plainStepResult)(r))
	r.raw = bytes.Clone(data)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return nil
	}
	return err
}

// MarshalJSON lays the fields over the keys that were decoded.
func (r StepResult) MarshalJSON() ([]byte, error) {
	known, err := sdk.Marshal(plainStepResult(r))
	if err != nil {
		return nil, err
	}
	return members(known).over(members(r.raw)).MarshalJSON()
}

// An Environment describes where a test ran.
type Environment map[string]string

// UnmarshalJSON takes values of any type.
func (e *Environment) UnmarshalJSON(data []byte) error {
	var loose map[string]scalar
	err := json.Unmarshal(data, &loose)
	*e = Environment{}
	for key, value := range loose {
		(*e)[key] = string(value)
	}
	return err
}

// Duration returns the time from claim to completion, such as "12s".
func (t *Test) Duration() string {
	if t.Seconds == nil {
		return "N/A"
	}
	return strconv.FormatFloat(*t.Seconds, 'f', -1, 64) + "s"
}

// A Tally counts tests by verdict.
type Tally struct{ Passed, Failed, Blocked, Skipped int }

// Count tallies tests.
func Count(tests []*Test) Tally {
	n := map[Verdict]int{}
	for _, t := range tests {
		n[t.Result]++
	}
	return Tally{n[Passed], n[Failed], n[Blocked], n[Skipped]}
}

// PassRate returns the share that passed, such as "66.7%".
func (t Tally) PassRate() string {
	total := t.Passed + t.Failed + t.Blocked + t.Skipped
	if total == 0 {
		return "N/A"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(t.Passed)/float64(total))
}
