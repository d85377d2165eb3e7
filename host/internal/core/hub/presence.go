package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/requests"
)

// A presence is what lets the operator see an agent, and stop it.
type presence struct {
	registering sync.Mutex
	registered  agents.Record

	mu sync.Mutex
	// projects maps each root that the agent has had to its project.
	projects map[string]string
	calls    map[*context.CancelCauseFunc]bool
	// shown has the ids of the requests that have been put to the client in a form.
	shown map[string]bool
}

func (p *presence) projectOf(root string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.projects[root]; !known && root != "" {
		if p.projects == nil {
			p.projects = map[string]string{}
		}
		p.projects[root] = agents.ProjectOf(root)
	}
	return p.projects[root]
}

// track lets the operator cancel a call, until untrack is called.
func (p *presence) track(cancel context.CancelCauseFunc) (untrack func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls == nil {
		p.calls = map[*context.CancelCauseFunc]bool{}
	}
	p.calls[&cancel] = true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.calls, &cancel)
	}
}

func (a *Agent) stateDir() string { return a.hub.Catalog().Config.Dirs.State }

// Register shows the agent to the operator, if it is not shown as it now stands.
func (a *Agent) Register(ctx context.Context) { a.register(ctx, a.Session()) }

func (a *Agent) register(ctx context.Context, s *pluginv1.Session) {
	p := &a.presence
	record := agents.Record{
		Name: a.owner, Client: clip.Line(*cmp.Or(a.client.name.Load(), new("")), 100), PID: os.Getpid(),
		Project: s.GetProject(), Root: s.GetRoot(), Started: a.started,
	}
	p.registering.Lock()
	defer p.registering.Unlock()
	if p.registered == record || a.life.Err() != nil {
		return
	}
	p.registered = record
	a.holdLease(ctx)
	if err := agents.Register(a.stateDir(), record); err != nil {
		a.hub.warnOnce("the agent cannot be shown in `lds agents`: " + err.Error())
	}
}

// noteCall tells the operator that the agent is at work.
func (a *Agent) noteCall(ctx context.Context, s *pluginv1.Session) {
	a.register(ctx, s)
	if !agents.NoteActivity(a.stateDir(), a.owner) {
		a.presence.registering.Lock()
		a.presence.registered = agents.Record{} // the state folder was emptied
		a.presence.registering.Unlock()
	}
}

// leave drops what was granted to an agent that does not come back.
func (a *Agent) leave(ctx context.Context) {
	a.presence.registering.Lock()
	wasShown := a.presence.registered.Name != ""
	a.presence.registering.Unlock()
	if !a.passing || !wasShown {
		return
	}
	a.presence.mu.Lock()
	projects := slices.Compact(slices.Sorted(maps.Values(a.presence.projects)))
	a.presence.mu.Unlock()
	for _, project := range projects {
		_ = requests.Desk{StateDir: a.stateDir()}.Forget(ctx, project, a.owner) // no other agent has that name
	}
	agents.Prune(a.stateDir())
}

func (a *Agent) cancelCallsIfStopped() {
	a.presence.mu.Lock()
	defer a.presence.mu.Unlock()
	if len(a.presence.calls) == 0 {
		return
	}
	if refusal := agents.Refusal(a.stateDir(), a.owner); refusal != nil {
		for cancel := range a.presence.calls {
			(*cancel)(refusal)
		}
	}
}

// newMark returns the words that begin the operator's messages to one agent. They are in no
// file and reach no plugin, so a program's output cannot have them.
func newMark() string { return "[user " + strings.ToLower(rand.Text()[:10]) + "]" }

// Deliver adds to a reply the operator's messages that wait for the agent. The reply must then be sent.
func (a *Agent) Deliver(reply *Reply) {
	messages := agents.TakeMessages(a.stateDir(), a.owner)
	if len(messages) == 0 {
		return
	}
	for i, message := range messages {
		messages[i] = a.mark + " " + message
		reply.Content = append(reply.Content, textBlock(messages[i]))
	}
	// Some clients show only the structured form, if there is one.
	if len(reply.StructuredContent) > 0 {
		member, _ := sdk.Marshal(map[string][]string{"messages_from_user": messages})
		joined, ok := joinObjects(reply.StructuredContent, member)
		reply.StructuredContent = nil
		if ok {
			reply.StructuredContent = json.RawMessage(joined)
		}
	}
}
