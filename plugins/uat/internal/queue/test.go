package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Priorities lists the priorities, most urgent first.
var Priorities = []string{"critical", "high", "medium", "low"}

// A Verdict is what came of a test or a step.
type Verdict string

// The verdicts. A step is never Blocked.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Blocked Verdict = "blocked"
	Skipped Verdict = "skipped"
)

// Icon returns the verdict's emoji.
func (v Verdict) Icon() string {
	switch v {
	case Passed:
		return "✅"
	case Failed:
		return "❌"
	case Blocked:
		return "🚫"
	case Skipped:
		return "⏭️"
	}
	return "❓"
}

// Upper returns the verdict in capitals.
func (v Verdict) Upper() string { return strings.ToUpper(string(v)) }

// A Definition is a test as its author gives it.
type Definition struct {
	Name     string   `json:"name" desc:"A short title" min:"1" max:"200"`
	URL      string   `json:"url" desc:"The page to start at" min:"1" max:"2000"`
	Steps    []Step   `json:"steps" desc:"What to do and check, in order" min:"1" max:"200" code:"invalid_steps" open:"true"`
	Tags     []string `json:"tags,omitzero" desc:"Labels to filter by"`
	Priority string   `json:"priority" desc:"More urgent tests run first" enum:"critical,high,medium,low" default:"medium"`
	Context  string   `json:"context,omitempty" desc:"Background for whoever runs it" max:"20000"`
}

// A Step is one thing to do or check in the browser.
type Step struct {
	Action      string `json:"action" desc:"What to do" enum:"navigate,click,type,select,scroll,wait,assert_visible,assert_text,assert_url,screenshot,custom"`
	Target      string `json:"target,omitempty" desc:"CSS selector, label or text"`
	Value       string `json:"value,omitempty" desc:"Text to type or expect, an option, a URL or a wait"`
	Description string `json:"description" desc:"The step in words" pattern:"\\S"`
}

// UnmarshalJSON also takes a step as people write it: "Click", or 500 for "500".
func (s *Step) UnmarshalJSON(data []byte) error {
	var loose struct{ Action, Target, Value, Description scalar }
	err := json.Unmarshal(data, &loose)
	*s = Step{keyword(string(loose.Action)), string(loose.Target), string(loose.Value), string(loose.Description)}
	return err
}

// A Test is the content of a test's file, and where that was found.
type Test struct {
	// ID comes from the file's name, whatever the file says.
	ID    string `json:"-"`
	State State  `json:"-"`
	Definition
	CreatedAt Stamp       `json:"created_at"`
	ClaimedAt Stamp       `json:"claimed_at"`
	Claim     claimRecord `json:"lds_claim"`
	Outcome
	CompletedAt Stamp    `json:"completed_at"`
	Seconds     *float64 `json:"duration_seconds"`

	raw      []byte
	file     string
	modified time.Time
}

func parse(data []byte) (*Test, error) {
	t := &Test{raw: bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))}
	if !bytes.HasPrefix(t.raw, []byte("{")) {
		return nil, errors.New("it is not a JSON object in UTF-8")
	}
	if err := json.Unmarshal(t.raw, t); err != nil {
		return nil, err
	}
	if t.Claim.Version > claimVersion {
		return nil, errors.New("a newer lds wrote its lds_claim")
	}
	t.Priority = keyword(t.Priority)
	if !slices.Contains(Priorities, t.Priority) {
		t.Priority = "medium"
	}
	t.Result = Verdict(keyword(string(t.Result)))
	return t, nil
}

func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// WebURL parses an absolute http or https URL, and returns nil for anything else.
func WebURL(text string) *url.URL {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil
	}
	return u
}

// A Stamp is a time as the files spell it.
type Stamp string

// Now returns the present time.
func Now() Stamp { return Stamp(time.Now().UTC().Format("2006-01-02T15:04:05.000Z")) }

// Time reads an ISO 8601 date or time, in UTC unless it has a zone. Anything
// else is the zero time.
func (s Stamp) Time() time.Time {
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(string(s))), " ", "T", 1)
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	return time.Time{}
}
