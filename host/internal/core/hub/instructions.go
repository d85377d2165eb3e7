package hub

import (
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
)

// Instructions returns what the server tells the model about its tools. A
// plugin whose tools the policy leaves out has no say.
func (h *Hub) Instructions() string {
	c := h.Catalog()
	opening := "lds gives you bounded tools over one project, in place of a shell. The session starts by itself; " +
		"session_start moves it. A failure has a code, and a message that says what to do next."
	if c.Config.IsCodeProfile() {
		opening = "lds's tools are your way to this project. Paths start from its root. " +
			"Other agents and a person may work in it too."
	}
	lines := []string{opening}
	for _, e := range c.Entries {
		text := e.Manifest.GetInstructions()
		if c.Config.IsCodeProfile() {
			text = withoutForbiddenTools(text, c)
		}
		if text != "" && slices.ContainsFunc(e.Manifest.GetTools(), c.Policy.AllowsTool) {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// withoutForbiddenTools drops the sentences of text that name a tool which the policy leaves out.
func withoutForbiddenTools(text string, c *catalog.Catalog) string {
	sentences := strings.SplitAfter(text, ". ")
	for _, e := range c.Entries {
		for _, tool := range e.Manifest.GetTools() {
			if name := tool.GetName(); strings.Contains(name, "_") && !c.Policy.AllowsTool(tool) {
				sentences = slices.DeleteFunc(sentences, func(s string) bool { return strings.Contains(s, name) })
			}
		}
	}
	return strings.TrimSpace(strings.Join(sentences, ""))
}
