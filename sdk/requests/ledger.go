package requests

import (
	"context"
	"net"
	"path/filepath"
	"slices"
	"time"

	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// keptAfterAgent is how long a request or a grant stays on record when its agent is not
// running. A person can still allow it for the project, and a client over HTTP may come back.
const keptAfterAgent = 24 * time.Hour

// A Grant is a yes that lasts.
type Grant struct {
	// ID is that of the request.
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Dir     string `json:"dir,omitempty"`
	Project string `json:"project"`
	// Agent is empty if the grant is for every agent of the project.
	Agent string    `json:"agent,omitempty"`
	Time  time.Time `json:"time"`
}

func (g Grant) isFor(agent string) bool { return g.Agent == "" || g.Agent == agent }

func (g Grant) covers(agent string, r Request) bool {
	if !g.isFor(agent) || g.Dir != r.Dir {
		return false
	}
	switch r.Kind {
	case Read:
		return (g.Kind == Read || g.Kind == Write) && roots.Within(g.Subject, r.Subject)
	case Write, Project:
		return g.Kind == r.Kind && roots.Within(g.Subject, r.Subject)
	case Host:
		name, _, _ := net.SplitHostPort(r.Subject)
		return g.Kind == Host && (g.Subject == r.Subject || g.Subject == name)
	}
	return g.Kind == r.Kind && g.Subject == r.Subject
}

// A ledger holds the requests and the grants of one project, oldest first.
type ledger struct {
	Requests []Filed `json:"requests"`
	Grants   []Grant `json:"grants"`
	// Used has the last requests whose one yes was acted on. Work in the background can do that before its agent looks.
	Used []Filed `json:"used,omitempty"`
}

// maxUsed bounds a ledger's Used.
const maxUsed = 32

// useUp moves an allowed request to Used.
func (l *ledger) useUp(i int) {
	used := l.Requests[i]
	used.State, used.Subject, used.Reason = Used, "", ""
	l.Requests = slices.Delete(l.Requests, i, i+1)
	l.Used = append(l.Used[max(0, len(l.Used)+1-maxUsed):], used)
}

func folder(stateDir string) string { return filepath.Join(stateDir, "requests") }

func ledgerAt(path string) store.File[ledger] { return store.File[ledger]{Path: path, Version: 1} }

func ledgerOf(stateDir, project string) store.File[ledger] {
	return ledgerAt(filepath.Join(folder(stateDir), store.Key(project)+".json"))
}

// update changes a project's ledger, and drops from it what agents left long ago.
func update(ctx context.Context, stateDir, project string, change func(*ledger) error) error {
	outdated := func(agent string, made time.Time) bool {
		return agent != "" && time.Since(made) > keptAfterAgent && !claims.Live(stateDir, agent)
	}
	return ledgerOf(stateDir, project).Update(ctx, func(l *ledger) error {
		if err := change(l); err != nil {
			return err
		}
		l.Requests = slices.DeleteFunc(l.Requests, func(f Filed) bool { return outdated(f.Agent, f.Time) })
		l.Used = slices.DeleteFunc(l.Used, func(f Filed) bool { return outdated(f.Agent, f.Time) })
		l.Grants = slices.DeleteFunc(l.Grants, func(g Grant) bool { return outdated(g.Agent, g.Time) })
		return nil
	})
}

func (l *ledger) covers(agent string, r Request) bool {
	return slices.ContainsFunc(l.Grants, func(g Grant) bool { return g.covers(agent, r) })
}

// find returns the index of the agent's request for the same thing as r, or -1.
func (l *ledger) find(agent string, r Request) int {
	return slices.IndexFunc(l.Requests, func(f Filed) bool {
		return f.Agent == agent && f.Kind == r.Kind && f.Subject == r.Subject && f.Dir == r.Dir && f.Once == r.Once
	})
}

func (l *ledger) index(id string) int {
	return slices.IndexFunc(l.Requests, func(f Filed) bool { return f.ID == id })
}
