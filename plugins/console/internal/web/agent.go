package web

import (
	"slices"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/console/internal/board"
)

// An agentHead is the top of each of an agent's pages.
type agentHead struct {
	overview.Agent
	// Tab is the page that is shown: "timeline" or "review".
	Tab      string
	Requests []request
	// Unread has the operator's messages that it has yet to get.
	Unread []string
	queue  []reports.Landing
}

func headOf(look *board.Look, name, tab string) (agentHead, error) {
	agent, err := look.Agent(name)
	if err != nil {
		return agentHead{}, err
	}
	head := agentHead{Agent: agent, Tab: tab, Unread: look.Unread(name)}
	if len(agent.WaitsFor) > 0 {
		head.queue = slices.DeleteFunc(slices.Clone(look.Landings()), func(l reports.Landing) bool { return l.Agent != name })
		head.Requests = requestsOf(agent.WaitsFor, head.queue)
	}
	return head, nil
}

// view returns one of the agent's pages. It has a message box while the agent can get a message.
func (h agentHead) view(data any) view {
	shown := view{Template: h.Tab, Title: h.Name, Data: data}
	if h.Connected {
		shown.Recipient = h.Name
	}
	return shown
}
