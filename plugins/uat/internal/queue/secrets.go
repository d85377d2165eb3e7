package queue

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden stands for a password.
const Hidden = "[hidden]"

// minSecret is the length from which a password is also looked for in other
// text. Anything shorter is found all over it.
const minSecret = 4

var secretField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass(word|wd|code|phrase)|secret|token|api.?key|(\b|_)(pass|pwd?|pin)(\b|_)`)
})

// identityField finds the words of a step that types who the user is.
var identityField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)user.?name|e-?mail|(^|[#=\["'_-])(user|login)(["'\]]|\s|$)`)
})

// secret reports whether step i types a password: the runner saw a password
// field, or the step's words suggest one.
func (t *Test) secret(i int, results []StepResult) bool {
	step := t.Steps[i]
	return step.Action == "type" && step.Value != "" && (secretField().MatchString(step.Target+" "+step.Description) ||
		slices.ContainsFunc(results, func(r StepResult) bool { return r.Index == i && r.Secret }))
}

// doubtful reports whether step i has a value that may be a password. It is none if the worker has seen it go into
// a plain field, or if the step's target is a field for a user name.
func (t *Test) doubtful(i int, results []StepResult) bool {
	step := t.Steps[i]
	isPlain := slices.ContainsFunc(results, func(r StepResult) bool { return r.Index == i && r.Plain }) ||
		step.Action == "type" && identityField().MatchString(step.Target)
	return t.secret(i, results) || (step.Action == "type" || step.Action == "custom") && step.Value != "" && !isPlain
}

// A hideRule reports whether the value of step i is to be hidden.
type hideRule func(i int, results []StepResult) bool

// Mask returns a function that hides the test's passwords in a text, also as
// they are spelled in URLs, JSON and HTML.
func (t *Test) Mask(results []StepResult) func(string) string { return t.mask(results, t.secret) }

func (t *Test) mask(results []StepResult, hides hideRule) func(string) string {
	var values []typedValue
	for i, step := range t.Steps {
		if len(step.Value) >= minSecret && hides(i, results) {
			// A word that is only doubtful is more likely a folder's name, as in /admin/login.
			isWord := !strings.ContainsFunc(strings.ToLower(step.Value), func(r rune) bool { return r < 'a' || r > 'z' })
			values = append(values, typedValue{step.Value, spellingsOf(step.Value), isWord && !t.secret(i, results)})
		}
	}
	slices.SortFunc(values, func(a, b typedValue) int { return len(b.text) - len(a.text) })
	return func(text string) string {
		for _, value := range values {
			text = value.hideIn(text)
		}
		return text
	}
}

func (o Outcome) masked(mask func(string) string) Outcome {
	each := func(texts []string) (masked []string) {
		for _, text := range texts {
			masked = append(masked, mask(text))
		}
		return masked
	}
	o.Summary, o.StepResults, o.Environment = mask(o.Summary), slices.Clone(o.StepResults), maps.Clone(o.Environment)
	for i := range o.StepResults {
		r := &o.StepResults[i]
		r.Actual, r.Notes = mask(r.Actual), mask(r.Notes)
		r.ConsoleErrors, r.FailedRequests = each(r.ConsoleErrors), each(r.FailedRequests)
	}
	for key, value := range o.Environment {
		o.Environment[key] = mask(value)
	}
	return o
}

// ForRunners returns a finished test without its passwords. Its file keeps them
// in the steps, which a reset needs. Other tests are returned as they are, since
// their runner must type them.
func (t *Test) ForRunners() *Test {
	if t.State == Pending || t.State == InProgress {
		return t
	}
	return t.without(t.secret)
}

// ForReaders returns a test, in any state, without each typed value that is not
// known to be harmless.
func (t *Test) ForReaders() *Test { return t.without(t.doubtful) }

func (t *Test) without(hides hideRule) *Test {
	public, maskTyped := *t, t.mask(t.StepResults, hides)
	mask := func(text string) string { return hideInAddresses(maskTyped(text)) }
	public.Steps = slices.Clone(t.Steps)
	for i, step := range t.Steps {
		public.Steps[i] = Step{step.Action, mask(step.Target), mask(step.Value), mask(step.Description)}
		if hides(i, t.StepResults) {
			public.Steps[i].Value = Hidden
		}
	}
	public.Name, public.URL, public.Context = mask(t.Name), mask(t.URL), mask(t.Context)
	public.Outcome, public.Tags = t.masked(mask), slices.Clone(t.Tags)
	for i, tag := range t.Tags {
		public.Tags[i] = mask(tag)
	}
	if reflect.DeepEqual(public.Definition, t.Definition) && reflect.DeepEqual(public.Outcome, t.Outcome) {
		return t
	}

	o := members(t.raw)
	var stored []json.RawMessage
	_ = json.Unmarshal(o.get("steps"), &stored) // it was read as a list before
	steps := make([]object, min(len(stored), len(t.Steps)))
	for i := range steps {
		known, _ := json.Marshal(public.Steps[i])
		steps[i] = members(known).over(members(stored[i]))
	}
	replace := func(key string, value any) {
		if o.get(key) != nil {
			o.set(key, value)
		}
	}
	replace("name", public.Name)
	replace("tags", public.Tags)
	replace("url", public.URL)
	replace("steps", steps)
	replace("context", public.Context)
	replace("step_results", public.StepResults)
	replace("summary", public.Summary)
	replace("environment", public.Environment)
	public.raw = o.indented()
	return &public
}

// PublicID returns the id for a report or a log. An id that another program made of the name can spell a password.
func (t *Test) PublicID() string {
	name := t.ForReaders().Name
	if ending, isOfName := strings.CutPrefix(t.ID, slug(t.Name)); isOfName && name != t.Name {
		return slug(name) + ending
	}
	return t.ID
}

// JSON returns the whole test, unknown fields included.
func (t *Test) JSON() string { return string(members(t.raw).indented()) }
