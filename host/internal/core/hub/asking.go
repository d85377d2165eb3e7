package hub

import (
	"context"
	"slices"
	"strings"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/requests"
)

const allowCommand = "lds allow "

// pendingIn returns the agent's unanswered requests that a result names, oldest first. A program can print
// such words too. That adds no request and hides none, since the search is for the ids that are on record.
func pendingIn(result *pluginv1.Result, s *pluginv1.Session) []requests.Filed {
	texts := []string{result.GetError().GetMessage(), result.GetNote()}
	if result.GetRun() != nil || result.GetError() != nil || len(result.GetText())+len(result.GetJson()) < 8<<10 {
		texts = append(texts, result.GetText(), string(result.GetJson()), string(result.GetError().GetDetailsJson()))
	}
	says := func(words string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, words) })
	}
	if !says(allowCommand) {
		return nil
	}
	session := hosting.Session(s)
	pending, _ := requests.Desk{StateDir: session.StateDir}.Pending(session.Project) // asking reports a damaged file
	return slices.DeleteFunc(pending, func(filed requests.Filed) bool {
		return filed.Agent != session.Owner || !says(allowCommand+filed.ID)
	})
}

// willShowForm reports whether a request is yet to be put to the client in a form.
func (a *Agent) willShowForm(id string) bool {
	a.presence.mu.Lock()
	defer a.presence.mu.Unlock()
	return a.client.showsForms.Load() && !a.presence.shown[id]
}

// TakeQuestions returns the requests of a reply that the client is now to be asked about. Each is returned once.
func (a *Agent) TakeQuestions(reply Reply) (questions []requests.Filed) {
	if len(reply.Pending) == 0 || !a.client.showsForms.Load() {
		return nil
	}
	a.presence.mu.Lock()
	defer a.presence.mu.Unlock()
	if a.presence.shown == nil {
		a.presence.shown = map[string]bool{}
	}
	for _, filed := range reply.Pending {
		if !a.presence.shown[filed.ID] {
			a.presence.shown[filed.ID] = true
			questions = append(questions, filed)
		}
	}
	return questions
}

// AwaitAnswer waits until a request is no longer pending, or ctx ends.
func (a *Agent) AwaitAnswer(ctx context.Context, filed requests.Filed) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.life, cancel)()
	s := hosting.Session(a.Session())
	s.Project = filed.Project
	_, _ = requests.Await(ctx, s, filed.ID)
}

// Answer records what the person has said in a form. A request that was answered meanwhile stays as it is.
func (a *Agent) Answer(ctx context.Context, id string, allow, always bool, reason string) {
	filed, err := requests.Desk{StateDir: a.stateDir()}.Find(id)
	switch {
	case err != nil || filed.State != requests.Pending:
	case allow:
		_, err = agents.Allow(ctx, a.stateDir(), id, always)
	default:
		_, err = agents.Deny(ctx, a.stateDir(), id, reason)
	}
	if err != nil {
		a.hub.log.Warn("an answer from the client's form was not recorded", "request", id, "error", err)
	}
}
