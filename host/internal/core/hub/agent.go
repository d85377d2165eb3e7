package hub

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/host/internal/sessiontools"
	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// endOwnerTimeout is how long the plugins have to end the programs of an agent that has gone.
const endOwnerTimeout = 5 * time.Second

// An Agent is one owner of sessions and claims, with the tools that it may call.
// It is safe for concurrent use.
type Agent struct {
	*identity
	hub      *Hub
	readOnly bool

	mu       sync.Mutex
	onChange func()
	listed   []catalog.Tool // nil until the client has asked
	names    toolNames
}

// An identity is what an Agent shares with its read-only form.
type identity struct {
	owner    string
	sessions *session.Registry
	lease    lease
	client   clientInfo
	started  time.Time
	presence presence
	// mark begins each message from the operator. Only the agent's instructions have it.
	mark string
	// passing says that no later host stands for the same agent.
	passing bool
	// life ends when the agent is closed.
	life context.Context
	end  context.CancelFunc
}

// NewAgent returns the Agent for owner, which must be a protocol name. It lives until
// it or the Hub is closed. With no owner it gets a new name, which ends with it.
func (h *Hub) NewAgent(ctx context.Context, owner string) *Agent {
	a := &Agent{hub: h, identity: &identity{
		owner: owner, passing: owner == "", started: time.Now(),
		sessions: new(session.Registry), mark: newMark(),
	}}
	if owner == "" {
		a.owner = agents.NewName(a.stateDir())
	}
	a.life, a.end = context.WithCancel(context.Background())
	a.coOwnLaunchWorktree(ctx)
	return h.admit(a)
}

// Name returns the name by which the operator knows the agent.
func (a *Agent) Name() string { return a.owner }

// ReadOnly returns the same agent, narrowed to the tools that read. Closing
// either closes both.
func (a *Agent) ReadOnly() *Agent {
	return a.hub.admit(&Agent{hub: a.hub, identity: a.identity, readOnly: true})
}

// Close cancels the agent's calls, has the plugins end its programs, and frees
// its claims for others to adopt.
func (a *Agent) Close() {
	a.end()
	ctx, cancel := context.WithTimeout(context.Background(), endOwnerTimeout)
	defer cancel()
	var telling sync.WaitGroup
	for _, e := range a.hub.Catalog().Entries {
		telling.Go(func() { e.EndOwner(ctx, a.owner) })
	}
	_, _ = a.hub.own.EndOwner(ctx, &pluginv1.EndOwnerRequest{Owner: a.owner})
	telling.Wait()
	a.leave(ctx)
	a.hub.mu.Lock()
	a.hub.agents = slices.DeleteFunc(a.hub.agents, func(other *Agent) bool { return other.identity == a.identity })
	a.hub.mu.Unlock()
	a.lease.end()
}

// OnToolsChanged sets what is called when Tools would no longer return what it last did.
func (a *Agent) OnToolsChanged(notify func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onChange = notify
}

func (a *Agent) policy(c *catalog.Catalog) config.Policy {
	policy := c.Policy
	policy.ReadOnly = policy.ReadOnly || a.readOnly
	return policy
}

// StartSession starts the session that the first call would, so that no reply tells of it.
func (a *Agent) StartSession() { a.sessions.AutoStart(a.launchRoot()) }

// Session returns the session that a call would now run in.
func (a *Agent) Session() *pluginv1.Session { return a.wire(a.hub.Catalog(), a.peek()) }

func (a *Agent) peek() session.Session { return a.sessions.Peek(a.launchRoot()) }

// wire returns a session as plugins get it.
func (a *Agent) wire(c *catalog.Catalog, s session.Session) *pluginv1.Session {
	wire := &pluginv1.Session{
		Settings:        c.Config.Settings,
		Id:              s.ID,
		Owner:           a.owner,
		Root:            s.Root,
		TimeoutMs:       int64(cmp.Or(s.TimeoutSecs, c.Config.TimeoutSecs)) * 1000,
		MaxOutput:       int64(cmp.Or(s.MaxOutput, c.Config.MaxOutput)),
		GlobalRecipeDir: s.GlobalRecipeDir,
		LaunchRoot:      a.launchRoot(),
		AllowedRoots:    c.Config.AllowedRoots,
		ReservedDirs:    c.Reserved,
		OwnerStartedNs:  a.started.UnixNano(),
		HostId:          supervisor.HostID,
		ReadOnly:        a.policy(c).ReadOnly,
		Tools:           a.toolNames(c).had,
		Project:         a.presence.projectOf(cmp.Or(s.Root, a.launchRoot())),
	}
	if a.limitsResults(c.Config, s) {
		wire.MaxOutput, wire.ResultLimit = min(wire.GetMaxOutput(), limitedMaxOutput), resultLimit
	}
	return wire
}

// Offer returns the tools that the agent may call, sorted by name, and why
// others are missing.
func (a *Agent) Offer(ctx context.Context) (tools []catalog.Tool, problems []string) {
	c := a.hub.Catalog()
	list := c.List(ctx, a.Session())
	for _, problem := range list.Problems {
		a.hub.warnOnce(problem)
	}
	return list.Allowed(a.policy(c)), list.Problems
}

// Tools is Offer for a client, which from now on is told of changes.
func (a *Agent) Tools(ctx context.Context) []catalog.Tool {
	tools, _ := a.Offer(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.listed, a.names = append([]catalog.Tool{}, tools...), toolNames{}
	return tools
}

func (a *Agent) announceChanges(ctx context.Context) {
	a.mu.Lock()
	listed, notify := a.listed, a.onChange
	a.mu.Unlock()
	if listed == nil || notify == nil {
		return
	}
	same := func(a, b catalog.Tool) bool { return a.Tool == b.Tool || proto.Equal(a.Tool, b.Tool) }
	if !slices.EqualFunc(listed, a.Tools(ctx), same) {
		notify()
	}
}

func (a *Agent) manager() sessiontools.Manager {
	return sessiontools.Manager{
		Registry: a.sessions, Inspect: a.inspect, Programs: a.hub.Programs, WillShowForm: a.willShowForm,
	}
}

// Inspect gathers the plugins' reports on the session that a call would run in.
func (a *Agent) Inspect(ctx context.Context) sdk.Inspection {
	return a.inspect(ctx, a.peek(), "")
}

func (a *Agent) inspect(ctx context.Context, s session.Session, tool string) (all sdk.Inspection) {
	c := a.hub.Catalog()
	wire := a.wire(c, s)
	wire.CallChain = []string{tool}
	for _, e := range c.Entries {
		report, err := e.Inspect(ctx, wire)
		if err != nil {
			all.Checks = append(all.Checks, sdk.Check{Name: "plugin-" + e.Name, Status: sdk.StatusFail, Evidence: err.Error()})
		}
		all.Info = append(all.Info, report.GetInfo()...)
		for _, check := range report.GetChecks() {
			all.Checks = append(all.Checks,
				sdk.Check{Name: check.GetName(), Status: sdk.Status(check.GetStatus()), Evidence: check.GetEvidence()})
		}
	}
	return all
}
