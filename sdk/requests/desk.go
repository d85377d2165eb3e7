package requests

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A Desk is the person's side of the requests in a state folder. It is for the
// commands and pages that a person uses, and for tests. No tool may answer with it.
type Desk struct{ StateDir string }

// Pending returns the unanswered requests of a project, or with "" of all, oldest first.
func (d Desk) Pending(project string) ([]Filed, error) {
	all, err := d.read(project)
	return slices.DeleteFunc(all.Requests, func(f Filed) bool { return f.State != Pending }), err
}

// Grants returns the grants of a project, or with "" of all, oldest first.
func (d Desk) Grants(project string) ([]Grant, error) {
	all, err := d.read(project)
	return all.Grants, err
}

func (d Desk) read(project string) (all ledger, err error) {
	if project != "" {
		return ledgerOf(d.StateDir, project).Read()
	}
	entries, _ := os.ReadDir(folder(d.StateDir)) // there is none before the first request
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		one, fault := ledgerAt(filepath.Join(folder(d.StateDir), entry.Name())).Read()
		all.Requests, all.Grants = append(all.Requests, one.Requests...), append(all.Grants, one.Grants...)
		err = errors.Join(err, fault)
	}
	slices.SortStableFunc(all.Requests, func(a, b Filed) int { return a.Time.Compare(b.Time) })
	slices.SortStableFunc(all.Grants, func(a, b Grant) int { return a.Time.Compare(b.Time) })
	return all, err
}

// Find returns the request with an id, in any project and any state.
func (d Desk) Find(id string) (Filed, error) {
	all, err := d.read("")
	if i := all.index(strings.ToLower(strings.TrimSpace(id))); i >= 0 {
		return all.Requests[i], nil
	}
	return Filed{}, errors.Join(err, noRequest(id))
}

func noRequest(id string) error {
	return sdk.Errorf(sdk.CodeNotFound, "there is no request %q; `lds requests` lists those pending", clip.Line(id, 100))
}

// Allow grants a request, even one that was denied, for its agent's life. With always, it grants
// it to every agent of the project. It returns the requests that are now allowed: that one first,
// and then any other that the grant covers.
func (d Desk) Allow(ctx context.Context, id string, always bool) (allowed []Filed, err error) {
	err = d.answer(ctx, id, func(l *ledger, f *Filed) error {
		switch {
		case f.Once && always:
			return sdk.Errorf(sdk.CodeInvalidArgument, "request %s can be allowed only once; leave out --always", f.ID)
		case f.State == Allowed && !always:
			return sdk.Errorf(sdk.CodeAlreadyExists, "request %s is allowed already", f.ID)
		}
		f.State, f.Answer = Allowed, ""
		allowed = []Filed{*f}
		if f.Once {
			return nil
		}
		grant := Grant{ID: f.ID, Kind: f.Kind, Subject: f.Subject, Dir: f.Dir, Project: f.Project, Time: time.Now()}
		if !always {
			grant.Agent = f.Agent
		}
		l.Grants = append(slices.DeleteFunc(l.Grants, func(g Grant) bool { return g.ID == grant.ID }), grant)
		for i := range l.Requests {
			if other := &l.Requests[i]; other.State == Pending && !other.Once && grant.covers(other.Agent, other.Request) {
				other.State = Allowed
				allowed = append(allowed, *other)
			}
		}
		return nil
	})
	return allowed, err
}

// Deny refuses a pending request. Its agent gets the reason whenever it asks for the same again.
func (d Desk) Deny(ctx context.Context, id, reason string) (denied Filed, err error) {
	err = d.answer(ctx, id, func(_ *ledger, f *Filed) error {
		if f.State != Pending {
			return sdk.Errorf(sdk.CodeAlreadyExists, "request %s is %s already; `lds grants` can revoke a grant", f.ID, f.State)
		}
		f.State, f.Answer = Denied, reason
		denied = *f
		return nil
	})
	return denied, err
}

func (d Desk) answer(ctx context.Context, id string, change func(*ledger, *Filed) error) error {
	found, err := d.Find(id)
	if err != nil {
		return err
	}
	return update(ctx, d.StateDir, found.Project, func(l *ledger) error {
		i := l.index(found.ID)
		if i < 0 {
			return noRequest(id)
		}
		return change(l, &l.Requests[i])
	})
}

// Revoke ends a grant. What is running keeps the files and variables that it was given.
func (d Desk) Revoke(ctx context.Context, id string) (Grant, error) {
	named := func(g Grant) bool { return g.ID == strings.ToLower(strings.TrimSpace(id)) }
	grants, err := d.Grants("")
	i := slices.IndexFunc(grants, named)
	if i < 0 {
		return Grant{}, errors.Join(err,
			sdk.Errorf(sdk.CodeNotFound, "there is no grant %q; `lds grants` lists them", clip.Line(id, 100)))
	}
	return grants[i], update(ctx, d.StateDir, grants[i].Project, func(l *ledger) error {
		l.Grants = slices.DeleteFunc(l.Grants, named)
		return nil
	})
}

// Forget drops what was granted to an agent that has gone for good. Its pending
// requests stay if they could still be allowed for the project.
func (d Desk) Forget(ctx context.Context, project, agent string) error {
	if _, err := os.Stat(ledgerOf(d.StateDir, project).Path); err != nil {
		return nil // nobody has asked for anything
	}
	return update(ctx, d.StateDir, project, func(l *ledger) error {
		l.Grants = slices.DeleteFunc(l.Grants, func(g Grant) bool { return g.Agent == agent })
		l.Used = slices.DeleteFunc(l.Used, func(f Filed) bool { return f.Agent == agent })
		l.Requests = slices.DeleteFunc(l.Requests, func(f Filed) bool {
			return f.Agent == agent && (f.Once || f.State != Pending)
		})
		return nil
	})
}
