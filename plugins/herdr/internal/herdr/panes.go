package herdr

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
)

// A Pane is a terminal in Herdr.
type Pane struct {
	ID       string `json:"pane_id"`
	Terminal string `json:"terminal_id"`
	// Agent is the kind of agent that it hosts, or "" for a shell.
	Agent  string `json:"agent"`
	Name   string `json:"name"`
	Status string `json:"agent_status"`
	Title  string `json:"terminal_title_stripped"`
	Dir    string `json:"cwd"`
}

// Agents lists the panes that host an agent.
func (c *Client) Agents(ctx context.Context) ([]Pane, error) { return c.list(ctx, "agent") }

func (c *Client) list(ctx context.Context, kind string) ([]Pane, error) {
	output, err := c.run(ctx, kind, "list")
	if err != nil {
		return nil, err
	}
	var reply struct {
		Result struct{ Agents, Panes []Pane }
	}
	if json.Unmarshal([]byte(output), &reply) != nil || reply.Result.Agents == nil && reply.Result.Panes == nil {
		return nil, failure(kind+" list gave no list", output)
	}
	return append(reply.Result.Agents, reply.Result.Panes...), nil
}

// Find returns the pane that target names: by its id or its terminal's, else
// by its agent's name, else by the kind of agent.
func (c *Client) Find(ctx context.Context, target string) (Pane, error) {
	panes, err := c.list(ctx, "pane")
	if err != nil {
		return Pane{}, err
	}
	if i := slices.IndexFunc(panes, func(p Pane) bool { return p.ID == target || p.Terminal == target }); i >= 0 {
		return panes[i], nil
	}
	agents, err := c.Agents(ctx)
	if err != nil {
		return Pane{}, err
	}
	found := slices.DeleteFunc(slices.Clone(agents), func(p Pane) bool { return p.Name != target })
	if len(found) == 0 {
		found = slices.DeleteFunc(agents, func(p Pane) bool { return p.Agent != target })
	}
	switch len(found) {
	case 0:
		return Pane{}, sdk.Errorf(CodeFailed, "no pane or agent is called %s; the panes are: %s", target, ids(panes))
	case 1:
		return found[0], nil
	}
	return Pane{}, sdk.Errorf(CodeFailed, "%s is ambiguous; name one of %s", target, ids(found))
}

func ids(panes []Pane) string {
	var all []string
	for _, p := range panes {
		all = append(all, p.ID)
	}
	return strings.Join(all, ", ")
}

// Read returns a pane's text.
func (c *Client) Read(ctx context.Context, p Pane, source string, lines int) (string, error) {
	return c.run(ctx, "pane", "read", p.ID, "--source", source, "--lines", strconv.Itoa(lines))
}

// Screen returns the end of a pane with its styles, wherever the operator has scrolled to.
func (c *Client) Screen(ctx context.Context, p Pane) (string, error) {
	return c.run(ctx, "pane", "read", p.ID, "--source", "recent", "--lines", "1000", "--format", "ansi")
}

// Type sends text to a pane as it is.
func (c *Client) Type(ctx context.Context, p Pane, text string) error {
	return c.write(ctx, "send-text", p, text)
}

// Run sends a line to a pane, and Enter.
func (c *Client) Run(ctx context.Context, p Pane, line string) error {
	return c.write(ctx, "run", p, line)
}

// write sends leading dashes one by one, since herdr would take "--session" for its own flag.
func (c *Client) write(ctx context.Context, verb string, p Pane, text string) error {
	head := len(text) - len(strings.TrimLeft(text, "-"))
	if head == 1 || head == 2 {
		for ; head > 0 && len(text) > 1; head, text = head-1, text[1:] {
			if _, err := c.run(ctx, "pane", "send-text", p.ID, "-"); err != nil {
				return err
			}
		}
	}
	_, err := c.run(ctx, "pane", verb, p.ID, text)
	return err
}
