// Package overview gathers what an operator sees of a project's agents. The
// commands of lds and its page both show it.
//
// What only a plugin knows, such as a worktree's changes, comes from that plugin's command.
package overview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk/requests"
)

// A Project is one whose agents are looked at. With no Root it stands for all projects.
type Project struct {
	// HostPath is the lds binary.
	HostPath, StateDir string
	// Root is any folder of the project.
	Root string
}

// Name returns the project as [agents.ProjectOf] does, or "" for all.
func (p Project) Name() string {
	if p.Root == "" {
		return ""
	}
	return agents.ProjectOf(p.Root)
}

// An Agent is an agent, and what it is doing.
type Agent struct {
	agents.Agent
	Running []Activity `json:"running"`
	// WaitsFor has its unanswered requests.
	WaitsFor []requests.Filed `json:"waits_for"`
	// Checkouts are its worktrees or, if it has none, the checkout that it works in.
	Checkouts []reports.Checkout `json:"checkouts"`
}

// An Activity is a run or a call that is in progress.
type Activity struct {
	// RunID is empty for a call that runs no program.
	RunID   string    `json:"run_id,omitempty"`
	Summary string    `json:"summary"`
	Started time.Time `json:"started"`
	// URL is where the operator can reach a server that it has published.
	URL string `json:"url,omitempty"`
}

// State returns a word or two on how the agent stands.
func (a Agent) State() string {
	switch {
	case !a.Connected:
		return "gone"
	case a.Stopped:
		return "stopped"
	case len(a.WaitsFor) > 0:
		return "waiting"
	case len(a.Running) > 0:
		return "working"
	}
	return "idle"
}

// Agents returns all that are on record, those that have gone too, in the order in which they began.
// pending are the project's unanswered requests. The agents have no Checkouts yet.
func (p Project) Agents(pending []requests.Filed) ([]Agent, error) {
	registered, err := agents.List(p.StateDir, p.Name())
	going, calls := runs.Going(p.StateDir), audit.Open(p.StateDir).CollectUnfinished()
	all := make([]Agent, len(registered))
	for i, agent := range registered {
		all[i] = Agent{Agent: agent, Running: activities(agent.Name, going, calls)}
		for _, filed := range pending {
			if filed.Agent == agent.Name {
				all[i].WaitsFor = append(all[i].WaitsFor, filed)
			}
		}
	}
	return all, err
}

// WithCheckouts returns a copy of all in which each agent has its own among checkouts.
func WithCheckouts(all []Agent, checkouts []reports.Checkout) []Agent {
	all = slices.Clone(all)
	for i := range all {
		all[i].Checkouts = checkoutsOf(all[i].Agent, checkouts)
	}
	return all
}

// IsOfInterest reports whether the agent is connected, or has left a worktree or a request behind.
func (a Agent) IsOfInterest() bool {
	return a.Connected || len(a.WaitsFor) > 0 ||
		slices.ContainsFunc(a.Checkouts, func(c reports.Checkout) bool { return c.IsOwnedBy(a.Name) })
}

func activities(agent string, going []*runs.Record, calls []audit.Record) (all []Activity) {
	var lastRun time.Time
	for _, r := range going {
		if r.Owner == agent {
			all, lastRun = append(all, Activity{RunID: r.ID, Summary: r.Summary(), Started: r.Started, URL: r.URL}), r.Started
		}
	}
	for _, call := range calls {
		// A call that runs code is shown by its run, once that has begun.
		if call.Owner == agent && (call.Effect != "exec" || lastRun.Before(call.Time)) {
			all = append(all, Activity{Summary: call.Tool, Started: call.Time})
		}
	}
	slices.SortStableFunc(all, func(a, b Activity) int { return cmp.Compare(a.Started.UnixNano(), b.Started.UnixNano()) })
	return all
}

// Stop makes an agent's calls fail with the message, which may be empty, and ends its runs, which it returns.
func (p Project) Stop(ctx context.Context, name, message string) ([]*runs.Record, error) {
	if err := agents.Stop(p.StateDir, name, message); err != nil {
		return nil, err
	}
	return runs.StopAll(ctx, p.StateDir, name)
}
