// Package board holds what the pages show, and notices when it changes.
//
// It does nothing while no page is open. Then it looks at a fingerprint of the state
// folder a few times a second. What only a plugin knows comes from that plugin's
// command, which is run again only when something has happened that could change its answer.
package board

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/sdk/requests"
)

const (
	// Tick is how often it is worth asking a Look whether it has changed.
	Tick = 250 * time.Millisecond
	// maxCalls bounds the calls that are held for one agent.
	maxCalls = 20_000
)

// A Board is one project's agents. It is safe for concurrent use.
type Board struct {
	Project overview.Project
	// Name is the project's folder, as agents and requests name it.
	Name string

	// life ends the commands that are running, and asking waits for them.
	life   context.Context
	end    context.CancelFunc
	asking sync.WaitGroup

	mu          sync.Mutex
	looked      time.Time
	fingerprint string
	// settled says that the last look found the same fingerprint as the one before it.
	settled   bool
	connected []string
	roster    roster
	// stirred is when anything last changed. edited is when a checkout or the undo history last may have.
	stirred, edited time.Time
	// work describes what can change a checkout: the calls that write, and the runs.
	work   string
	writes int
	// queued is the length of the queue to land, as it was last seen.
	queued int
	log    *audit.Reader
	logErr error
	// calls has each agent's calls that have ended, in that order.
	calls   map[string][]audit.Record
	queries map[string]*query
}

// A roster is the agents and their unanswered requests, as they were last read. Its lists are never changed.
type roster struct {
	agents                []overview.Agent
	pending               []requests.Filed
	agentsErr, pendingErr error
}

// New returns the Board of a project. It must be closed.
func New(ctx context.Context, project overview.Project) *Board {
	b := &Board{
		Project: project, Name: project.Name(), log: audit.Open(project.StateDir).NewReader(),
		calls: map[string][]audit.Record{}, queries: map[string]*query{},
	}
	b.life, b.end = context.WithCancel(ctx)
	return b
}

// Close ends the commands that the Board is running.
func (b *Board) Close() {
	b.end()
	b.asking.Wait()
	b.log.Close()
}

// Desk returns the one at which the project's requests are answered.
func (b *Board) Desk() requests.Desk { return requests.Desk{StateDir: b.Project.StateDir} }

// NoteAction makes the next Look see what the operator has just done.
func (b *Board) NoteAction() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.looked, b.settled, b.edited = time.Time{}, false, time.Now()
}

// update reads what has changed, unless it did less than maxAge ago. It returns when anything last did.
// The caller holds the lock.
func (b *Board) update(maxAge time.Duration) time.Time {
	if time.Since(b.looked) < maxAge {
		return b.stirred
	}
	b.looked = time.Now()
	b.roster.pending, b.roster.pendingErr = b.Desk().Pending(b.Name)
	parts := []string{b.Project.Fingerprint(b.connected)}
	for _, filed := range b.roster.pending {
		parts = append(parts, filed.ID, filed.Reason)
	}
	fingerprint := strings.Join(parts, "\n")
	// One change can take two writes, such as a folder and then its file. So each is read once more.
	if same := fingerprint == b.fingerprint; !same || !b.settled {
		b.fingerprint, b.settled, b.stirred = fingerprint, same, b.looked
		b.readCalls()
		b.readAgents()
	}
	return b.stirred
}

func (b *Board) readCalls() {
	var records []audit.Record
	records, b.logErr = b.log.Read()
	for _, record := range records {
		if !record.InProject(b.Name) {
			continue
		}
		if record.Effect != "read" {
			b.writes++
		}
		calls := append(b.calls[record.Owner], record)
		b.calls[record.Owner] = calls[max(0, len(calls)-maxCalls):]
	}
}

func (b *Board) readAgents() {
	b.roster.agents, b.roster.agentsErr = b.Project.Agents(b.roster.pending)
	var work strings.Builder
	fmt.Fprintln(&work, b.writes)
	b.connected = nil
	for _, agent := range b.roster.agents {
		if !agent.Connected {
			continue
		}
		b.connected = append(b.connected, agent.Name)
		// An agent is told when the operator undoes its work in a terminal.
		fmt.Fprintln(&work, agent.Name, len(agents.Unread(b.Project.StateDir, agent.Name)))
		for _, running := range agent.Running {
			work.WriteString(running.RunID)
		}
	}
	if work.String() != b.work {
		b.work, b.edited = work.String(), b.looked
	}
}

// A Look is one reading of the Board, for one page. It remembers what was read,
// so that it can tell when the page is out of date.
type Look struct {
	board *Board
	ctx   context.Context
	began time.Time
	// arriving says that a person has just asked for the page.
	arriving bool
	roster   roster
	changes  []func() bool
	// Faults are the things that could not be read. The page is shown without them.
	Faults []string
}

// Look begins a reading. With arriving, it also looks for changes that lds is not told of, such as a person's edits.
func (b *Board) Look(ctx context.Context, arriving bool) *Look {
	b.mu.Lock()
	defer b.mu.Unlock()
	stirred := b.update(0)
	if arriving && stirred.Before(b.looked) {
		b.readAgents() // update has not, and the fingerprint does not cover all of an agent's record
	}
	changed := func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.update(Tick / 2).After(stirred)
	}
	l := &Look{board: b, ctx: ctx, began: time.Now(), arriving: arriving, roster: b.roster}
	l.changes = append(l.changes, changed)
	l.note("The requests", l.roster.pendingErr)
	l.note("Some agents", l.roster.agentsErr)
	return l
}

// Changed reports whether anything that was read may be different now.
func (l *Look) Changed() bool {
	return slices.ContainsFunc(l.changes, func(changed func() bool) bool { return changed() })
}

func (l *Look) note(what string, err error) {
	if err != nil && !errors.Is(err, overview.ErrNoCommand) {
		l.Faults = append(l.Faults, fmt.Sprintf("%s cannot be shown: %v", what, err))
	}
}
