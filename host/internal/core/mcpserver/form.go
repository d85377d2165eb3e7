package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk/requests"
)

// formSchema has a required choice whose first value refuses. Some clients accept a
// form that requires nothing without showing it, and some preselect the first value.
const formSchema = `{"type":"object","required":["answer"],"properties":{` +
	`"answer":{"type":"string","title":"Answer","description":%q,"enum":%s},` +
	`"reason":{"type":"string","title":"Reason","description":"If you deny, what the agent is told"}}}`

// showsForms reports whether a client has declared that it can. One that names neither mode means forms.
func showsForms(offers *mcp.ClientCapabilities) bool {
	return offers != nil && offers.Elicitation != nil && (offers.Elicitation.Form != nil || offers.Elicitation.URL == nil)
}

func formFor(filed requests.Filed) *mcp.ElicitParams {
	schema := fmt.Sprintf(formSchema,
		"allow: while this agent lasts. always: for every agent in this project", `["deny","allow","always"]`)
	if filed.Once {
		schema = fmt.Sprintf(formSchema, "allow: this once", `["deny","allow"]`)
	}
	return &mcp.ElicitParams{
		Mode:            "form",
		Message:         strings.Join(agents.Describe(filed), "\n"),
		RequestedSchema: json.RawMessage(schema),
	}
}

// takeAnswer records the answer in a form, if it has one. A cancel or a decline is none:
// clients send those by themselves when no person is there.
func takeAnswer(ctx context.Context, agent *hub.Agent, id string, filled *mcp.ElicitResult) {
	if filled == nil || filled.Action != "accept" {
		return
	}
	reason, _ := filled.Content["reason"].(string)
	switch answer, _ := filled.Content["answer"].(string); answer {
	case "allow", "always":
		agent.Answer(ctx, id, true, answer == "always", "")
	case "deny":
		agent.Answer(ctx, id, false, false, reason)
	}
}
