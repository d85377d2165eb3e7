package board

import (
	"slices"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
)

// Pending returns the requests that wait for an answer, oldest first.
func (l *Look) Pending() []requests.Filed { return l.roster.pending }

// Grants returns what the operator has allowed.
func (l *Look) Grants() []requests.Grant {
	grants, err := l.board.Desk().Grants(l.board.Name)
	l.note("The grants", err)
	return grants
}

// Agents returns the project's agents, those that have gone too, in the order in which they began.
func (l *Look) Agents(checkouts []reports.Checkout) []overview.Agent {
	return overview.WithCheckouts(l.roster.agents, checkouts)
}

// Agent returns one of the project's agents, without its checkouts.
func (l *Look) Agent(name string) (overview.Agent, error) {
	all := l.roster.agents
	i := slices.IndexFunc(all, func(a overview.Agent) bool { return a.Name == name })
	if i < 0 {
		return overview.Agent{}, sdk.Errorf(sdk.CodeNotFound, "this project has no agent named %q", name)
	}
	return all[i], nil
}

// Unread returns the operator's messages that an agent has yet to get.
func (l *Look) Unread(agent string) []string { return agents.Unread(l.board.Project.StateDir, agent) }

// Calls returns an agent's calls, in the order in which they ended, and then those in progress.
func (l *Look) Calls(agent string) []audit.Record {
	b := l.board
	running := audit.Open(b.Project.StateDir).CollectUnfinished()
	running = slices.DeleteFunc(running, func(r audit.Record) bool { return r.Owner != agent })
	b.mu.Lock()
	defer b.mu.Unlock()
	b.readCalls()
	l.note("Some calls", b.logErr)
	return audit.WithRunning(b.calls[agent], running)
}

// A Run is a run, and the part of its output that a page has room for.
type Run struct {
	*runs.Record
	runs.Shown
}

// Run returns a run of this project.
func (l *Look) Run(id string, view runs.View) (Run, error) {
	record, err := runs.Read(l.board.Project.StateDir, id)
	if err != nil {
		return Run{}, err
	}
	if agents.ProjectOf(record.Root) != l.board.Name && !l.board.hasCalls(record.Owner) {
		return Run{}, sdk.Errorf(sdk.CodeNotFound, "run %s is of another project", record.ID)
	}
	outputs := record.Outputs()
	if record.State == runs.Running {
		l.changes = append(l.changes, func() bool { return record.Outputs().End() != outputs.End() })
	}
	return Run{Record: record, Shown: view.Show(outputs)}, nil
}

func (b *Board) hasCalls(agent string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.calls[agent]) > 0
}
