// Package requests lets a plugin ask a person before it does what the operator
// has not allowed, and keeps the person's answers.
//
// Call [Ask] before acting, and return its error. The agent then sees what is
// wanted and the command that allows it. If the client can show a form, the host
// asks there, and after a yes repeats the call.
//
// Requests and grants are files in the state folder, which confined code cannot
// reach. So any process that has a Session can ask, and a grant works at once.
package requests

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

// The error codes of [Ask].
const (
	// CodeNeeded means that the request is waiting for a person.
	CodeNeeded = "approval_needed"
	// CodeDenied means that a person has said no.
	CodeDenied = "request_denied"
	// CodeTooMany means that the agent has asked too much, and nothing was filed.
	CodeTooMany = "too_many_requests"
)

// The kinds that several plugins share. A plugin may use others of its own.
const (
	// Host has "name:port" as its Subject. A grant of a name alone covers all its ports.
	Host = "host"
	// Read has a resolved path. A grant covers all below it.
	Read = "read"
	// Write is like Read, and its grant lets the agent read too.
	Write = "write"
	// Protected has the resolved path of a protected file.
	Protected = "protected"
	// Env has the name of a variable.
	Env = "env"
	// Project has the resolved path of another project.
	Project = "project"
)

const (
	// An agent may file maxRecent requests in floodWindow, and have maxPending unanswered.
	maxRecent, maxPending = 12, 30
	floodWindow           = time.Minute
	maxSubject, maxText   = 8 << 10, 2000
	idLength              = 6
)

// A Request is something that an agent wants, and a person can allow.
type Request struct {
	// Kind and Subject are what is granted. The person sees both.
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	// Dir, if set, is the folder that the request is for, and a grant holds only there.
	Dir string `json:"dir,omitempty"`
	// Text completes "The agent wants to", as in "push main to origin".
	Text string `json:"text"`
	// Reason is the agent's own, and is shown as that.
	Reason string `json:"reason,omitempty"`
	// Once means that a yes is used up by the next Ask, and cannot be made to last.
	Once bool `json:"once,omitempty"`
}

// State is how a request stands.
type State string

// The states.
const (
	Pending State = "pending"
	Allowed State = "allowed"
	Denied  State = "denied"
	// Used is for a request that holds once, when its yes has been acted on. It no longer has its Subject.
	Used State = "used"
)

// A Filed is a Request on record.
type Filed struct {
	ID string `json:"id"`
	Request
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	Tool    string    `json:"tool,omitempty"`
	Time    time.Time `json:"time"`
	State   State     `json:"state"`
	// Answer is the person's reason for a denial.
	Answer string `json:"answer,omitempty"`
}

// Err returns what [Ask] does for a request in this state. That is nil if it is allowed.
// The error's Details is the Filed.
func (f Filed) Err() error {
	wanted := clip.Line(f.Text, 500)
	switch f.State {
	case Pending:
		return sdk.Errorf(CodeNeeded, "the user must first allow you to %s. They can with `lds allow %s`; "+
			"session_request with id=%[2]s and wait_secs waits for the answer", wanted, f.ID).WithDetails(details{f})
	case Denied:
		reason := ""
		if f.Answer != "" {
			reason = ". Their reason: " + f.Answer
		}
		return sdk.Errorf(CodeDenied, "the user has denied your request to %s%s", wanted, reason).WithDetails(details{f})
	case Used:
		return sdk.Errorf(sdk.CodeNotFound, "the user's yes to request %s held once, and has been used", f.ID)
	}
	return nil
}

// details are those of an error. The message says it all, so they have no text form.
type details struct{ Filed }

func (d details) PlainText() string { return "request: " + d.ID }

// From returns the request that an error of [Ask] is about.
func From(err error) (Filed, bool) {
	if err == nil {
		return Filed{}, false
	}
	found, ok := sdk.AsError(err).Details.(details)
	return found.Filed, ok
}

// Ask returns nil if a person has granted the request to the session's agent or
// project. Otherwise it files the request, unless the agent has before, and returns
// an error that says how the request stands. It never waits for an answer.
func Ask(ctx context.Context, s *sdk.Session, r Request) error {
	if err := r.check(s); err != nil {
		return err
	}
	r.Text, r.Reason = clip.String(r.Text, maxText), clip.String(r.Reason, maxText)
	file := ledgerOf(s.StateDir, s.Project)
	stored, err := file.Read()
	if err != nil {
		return err
	}
	if !r.Once && stored.covers(s.Owner, r) {
		return nil
	}
	i := stored.find(s.Owner, r)
	if i >= 0 && stored.Requests[i].State != Allowed && !stored.Requests[i].lacksReasonOf(r) {
		return stored.Requests[i].Err()
	}

	var outcome error
	err = update(ctx, s.StateDir, s.Project, func(l *ledger) error {
		i := l.find(s.Owner, r)
		switch {
		case !r.Once && l.covers(s.Owner, r):
			return nil
		case i >= 0 && l.Requests[i].State != Allowed:
			if l.Requests[i].lacksReasonOf(r) {
				l.Requests[i].Reason = r.Reason
			}
			outcome = l.Requests[i].Err()
			return nil
		case i >= 0 && r.Once:
			l.useUp(i)
			return nil
		case i >= 0: // its grant has been revoked
			l.Requests = slices.Delete(l.Requests, i, i+1)
		}
		if err := l.checkFlood(s.Owner, r); err != nil {
			return err
		}
		filed := Filed{
			ID: strings.ToLower(rand.Text()[:idLength]), Request: r,
			Agent: s.Owner, Project: s.Project, Tool: s.Tool, Time: time.Now(), State: Pending,
		}
		l.Requests, outcome = append(l.Requests, filed), filed.Err()
		return nil
	})
	if err != nil {
		return fmt.Errorf("the user must first allow you to %s, and no request was filed: %w", clip.Line(r.Text, 500), err)
	}
	return outcome
}

// lacksReasonOf reports whether f still waits and has no reason, as when a refusal filed it, while r has one.
func (f Filed) lacksReasonOf(r Request) bool {
	return f.State == Pending && f.Reason == "" && r.Reason != ""
}

func (r Request) check(s *sdk.Session) error {
	isPath := r.Kind == Read || r.Kind == Write || r.Kind == Protected || r.Kind == Project
	switch {
	case r.Kind == "" || r.Subject == "" || r.Text == "":
		return sdk.Errorf(sdk.CodeInternal, "a request needs a Kind, a Subject and a Text")
	case len(r.Subject) > maxSubject:
		return sdk.Errorf(
			sdk.CodeTooLarge,
			"a request for over %d KiB of text is too long to show to the user",
			maxSubject>>10,
		)
	case strings.ToValidUTF8(r.Subject+r.Dir, "") != r.Subject+r.Dir:
		return sdk.Errorf(sdk.CodeInvalidArgument, "%q is not UTF-8, so it cannot be shown to the user", r.Subject)
	case isPath && (roots.Within(s.StateDir, r.Subject) || r.Subject == roots.Real(s.ConfigPath)),
		isPath && r.Kind != Read && roots.Reserved(s, r.Subject):
		return sdk.Errorf(sdk.CodePathNotAllowed, "%s belongs to lds itself, and no grant opens it", r.Subject)
	}
	return nil
}

func (l *ledger) checkFlood(agent string, r Request) error {
	recent, pending := 0, 0
	for _, f := range l.Requests {
		if f.Agent != agent || f.State == Allowed {
			continue
		}
		if time.Since(f.Time) < floodWindow {
			recent++
		}
		if f.State == Pending {
			pending++
		}
	}
	switch {
	case pending >= maxPending:
		return sdk.Errorf(CodeTooMany, "%d of your requests are unanswered; wait for the user", pending)
	case recent >= maxRecent:
		return sdk.Errorf(CodeTooMany, "you have made %d requests in a minute; ask for %s later", recent, r.Kind)
	}
	return nil
}

// Granted returns the subjects of a kind that a person has granted to the session's agent or project.
func Granted(s *sdk.Session, kind string) (subjects []string) {
	stored, _ := ledgerOf(s.StateDir, s.Project).Read() // a damaged file grants nothing, and Ask reports it
	for _, g := range stored.Grants {
		if g.Kind == kind && g.Dir == "" && g.isFor(s.Owner) && !slices.Contains(subjects, g.Subject) {
			subjects = append(subjects, g.Subject)
		}
	}
	return subjects
}

// Look returns one of the agent's requests as it stands.
func Look(s *sdk.Session, id string) (Filed, error) {
	stored, err := ledgerOf(s.StateDir, s.Project).Read()
	for _, f := range slices.Concat(stored.Requests, stored.Used) {
		if f.ID == id && f.Agent == s.Owner {
			return f, nil
		}
	}
	if err != nil {
		return Filed{}, err
	}
	return Filed{}, sdk.Errorf(sdk.CodeNotFound, "you have no request %s; it may have been used already",
		clip.Line(id, 100))
}

// Await waits until one of the agent's requests is answered or ctx ends, and returns it as it
// then stands. After a yes, call [Ask] again before acting, which uses up one that holds once.
func Await(ctx context.Context, s *sdk.Session, id string) (Filed, error) {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		filed, err := Look(s, id)
		if err != nil || filed.State != Pending {
			return filed, err
		}
		select {
		case <-ctx.Done():
			return filed, nil
		case <-ticks:
		}
	}
}
