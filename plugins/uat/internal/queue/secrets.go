package queue

import (
	"encoding/json"
	"maps"
	"net/url"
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
	return regexp.MustCompile(`(?i)pass(word|wd|code|phrase)|secret|token|api.?key|\b(pass|pwd?|pin)\b`)
})

// secret reports whether step i types a password: the runner saw a password
// field, or the step's words suggest one.
func (t *Test) secret(i int, results []StepResult) bool {
	step := t.Steps[i]
	return step.Action == "type" && step.Value != "" && (secretField().MatchString(step.Target+" "+step.Description) ||
		slices.ContainsFunc(results, func(r StepResult) bool { return r.Index == i && r.Secret }))
}

// Mask returns a function that hides the test's passwords in a text, also as
// they are spelled in URLs and JSON.
func (t *Test) Mask(results []StepResult) func(string) string {
	var spellings, pairs []string
	for i, step := range t.Steps {
		if len(step.Value) >= minSecret && t.secret(i, results) {
			quoted, _ := json.Marshal(step.Value)
			query := url.QueryEscape(step.Value)
			form := strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query)
			component := strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").
				Replace(query)
			spellings = append(spellings, step.Value, query, form, component, string(quoted[1:len(quoted)-1]))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, Hidden)
	}
	return strings.NewReplacer(pairs...).Replace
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
		r.Actual, r.Notes, r.ConsoleErrors, r.FailedRequests = mask(
			r.Actual,
		), mask(
			r.Notes,
		), each(
			r.ConsoleErrors,
		), each(
			r.FailedRequests,
		)
	}
	for key, value := range o.Environment {
		o.Environment[key] = mask(value)
	}
	return o
}

// Public returns a finished test without its passwords, for showing. Its file
// keeps them in the steps, which a reset needs. Other tests are returned as
// they are, since their runner must type them.
func (t *Test) Public() *Test {
	if t.State == Pending || t.State == InProgress {
		return t
	}
	public, mask, found := *t, t.Mask(t.StepResults), false
	public.Steps = slices.Clone(t.Steps)
	for i, step := range t.Steps {
		public.Steps[i] = Step{step.Action, mask(step.Target), mask(step.Value), mask(step.Description)}
		if t.secret(i, t.StepResults) {
			public.Steps[i].Value, found = Hidden, true
		}
	}
	if !found {
		return t
	}
	public.URL, public.Context, public.Outcome = mask(t.URL), mask(t.Context), t.masked(mask)

	o := members(t.raw)
	var stored []json.RawMessage
	_ = json.Unmarshal(o.get("steps"), &stored) // it was read as a list before
	steps := make([]object, min(len(stored), len(t.Steps)))
	for i := range steps {
		known, _ := json.Marshal(public.Steps[i])
		steps[i] = append(members(known), members(stored[i])...).unique()
	}
	o.set("url", public.URL)
	o.set("steps", steps)
	o.set("context", public.Context)
	o.set("step_results", public.StepResults)
	o.set("summary", public.Summary)
	o.set("environment", public.Environment)
	public.raw = o.indented()
	return &public
}

// JSON returns the whole test, unknown fields included.
func (t *Test) JSON() string { return string(members(t.raw).indented()) }
