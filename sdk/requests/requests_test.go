package requests_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

type office struct {
	requests.Desk
	t    *testing.T
	base *sdk.Session
}

func newOffice(t *testing.T) office {
	s := sdktest.New(t, sdk.Plugin{Name: "test"}).Session()
	return office{Desk: requests.Desk{StateDir: s.StateDir}, t: t, base: s}
}

func (o office) agent(name, project string) *sdk.Session {
	s := *o.base
	s.Owner, s.Project = name, project
	return &s
}

func wish(kind, subject string) requests.Request {
	return requests.Request{Kind: kind, Subject: subject, Text: kind + " " + subject}
}

// ask checks the code of an Ask, and returns the id of the request.
func (o office) ask(s *sdk.Session, r requests.Request, want string) string {
	o.t.Helper()
	err := requests.Ask(o.t.Context(), s, r)
	if err == nil && want != "" || err != nil && sdk.AsError(err).Code != want {
		o.t.Fatalf("%s asks to %s: got %v, want %q", s.Owner, r.Text, err, want)
	}
	filed, _ := requests.From(err)
	return filed.ID
}

func (o office) allow(id string, always bool) []requests.Filed {
	o.t.Helper()
	allowed, err := o.Allow(o.t.Context(), id, always)
	if err != nil {
		o.t.Fatal(err)
	}
	return allowed
}

func TestAGrantReachesOneAgentOrOneProject(t *testing.T) {
	o := newOffice(t)
	a, b, elsewhere := o.agent("a", "/p"), o.agent("b", "/p"), o.agent("c", "/q")
	host := wish(requests.Host, "example.test:443")
	id := o.ask(a, host, requests.CodeNeeded)
	if again := o.ask(a, host, requests.CodeNeeded); again != id {
		t.Errorf("the request was filed twice, as %s and %s", id, again)
	}
	o.allow(id, false)
	o.ask(a, host, "")
	o.ask(b, host, requests.CodeNeeded)
	if allowed := o.allow(id, true); len(allowed) != 2 {
		t.Errorf("the grant for the project should settle b's request too: %+v", allowed)
	}
	o.ask(b, host, "")
	o.ask(elsewhere, host, requests.CodeNeeded)

	if _, err := o.Revoke(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	o.ask(a, host, requests.CodeNeeded)
	if got := requests.Granted(b, requests.Host); got != nil {
		t.Errorf("after the revocation, b has %q", got)
	}
}

func TestWhatAGrantCovers(t *testing.T) {
	o := newOffice(t)
	a := o.agent("a", "/p")
	for _, r := range []requests.Request{
		wish(requests.Write, "/w"), wish(requests.Read, "/r"),
		wish(requests.Host, "any.test"), wish(requests.Host, "one.test:80"),
	} {
		o.allow(o.ask(a, r, requests.CodeNeeded), false)
	}
	for r, want := range map[requests.Request]string{
		wish(requests.Read, "/w/x"): "", wish(requests.Write, "/w/x"): "", wish(requests.Host, "any.test:22"): "",
		wish(requests.Write, "/r"): requests.CodeNeeded, wish(requests.Read, "/rr"): requests.CodeNeeded,
		wish(requests.Host, "one.test:81"): requests.CodeNeeded, wish(requests.Protected, "/w/x"): requests.CodeNeeded,
		wish(requests.Read, a.StateDir+"/requests"): sdk.CodePathNotAllowed,
		wish(requests.Read, a.ConfigPath):           sdk.CodePathNotAllowed,
		wish(requests.Write, a.CacheDir):            sdk.CodePathNotAllowed,
	} {
		o.ask(a, r, want)
	}
}

func TestAYesThatHoldsOnceIsUsedOnce(t *testing.T) {
	o := newOffice(t)
	a := o.agent("a", "/p")
	command := requests.Request{Kind: "command", Subject: "make", Dir: "/p", Text: "run make", Once: true}
	id := o.ask(a, command, requests.CodeNeeded)
	if _, err := o.Allow(t.Context(), id, true); err == nil {
		t.Error("it was allowed for good")
	}
	o.allow(id, false)
	inAnotherFolder := command
	inAnotherFolder.Dir = "/p/sub"
	o.ask(a, inAnotherFolder, requests.CodeNeeded)

	var used atomic.Int32
	var asking sync.WaitGroup
	for range 8 {
		asking.Go(func() {
			if requests.Ask(t.Context(), a, command) == nil {
				used.Add(1)
			}
		})
	}
	asking.Wait()
	if used.Load() != 1 {
		t.Errorf("the yes was used %d times", used.Load())
	}
}

func TestADenialStaysAndGivesItsReason(t *testing.T) {
	o := newOffice(t)
	a, push := o.agent("a", "/p"), wish("push", "origin")
	id := o.ask(a, push, requests.CodeNeeded)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if filed, err := requests.Await(ended, a, id); err != nil || filed.State != requests.Pending {
		t.Errorf("before the answer: %+v, %v", filed, err)
	}
	go func() { _, _ = o.Deny(t.Context(), id, "not on a Friday") }()
	if filed, err := requests.Await(t.Context(), a, id); err != nil || filed.State != requests.Denied {
		t.Fatalf("after it: %+v, %v", filed, err)
	}
	sdktest.Contains(t, requests.Ask(t.Context(), a, push).Error(), "not on a Friday")
	if _, err := requests.Look(o.agent("b", "/p"), id); err == nil {
		t.Error("another agent can look at the request")
	}
}

func TestAFloodIsSlowedAndCostsOthersNothing(t *testing.T) {
	o := newOffice(t)
	for i := range 12 {
		o.ask(o.agent("a", "/p"), wish(requests.Env, fmt.Sprint("V", i)), requests.CodeNeeded)
	}
	o.ask(o.agent("a", "/p"), wish(requests.Env, "MORE"), requests.CodeTooMany)
	o.ask(o.agent("a", "/p"), wish(requests.Env, "V0"), requests.CodeNeeded)
	o.ask(o.agent("b", "/p"), wish(requests.Env, "MORE"), requests.CodeNeeded)
}

func TestAReasonJoinsARequestThatHasNone(t *testing.T) {
	o := newOffice(t)
	a, host := o.agent("a", "/p"), wish(requests.Host, "example.test:443")
	id := o.ask(a, host, requests.CodeNeeded)
	for _, host.Reason = range []string{"The tests need it", "Another reason", ""} {
		o.ask(a, host, requests.CodeNeeded)
		if filed, err := o.Find(id); err != nil || filed.Reason != "The tests need it" {
			t.Errorf("after asking with %q: %+v, %v", host.Reason, filed, err)
		}
	}
}
