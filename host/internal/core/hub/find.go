package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/schema"
)

// The reasons why a tool that exists cannot be called.
var (
	errNotAllowed    = errors.New("the operator's policy leaves it out")
	errPluginSkipped = errors.New("its plugin is unavailable")
)

// find returns the named tool, if the agent may call it in the given session.
// The error wraps ErrUnknownTool.
func (a *Agent) find(
	ctx context.Context, name string, session func() *pluginv1.Session,
) (*catalog.Catalog, catalog.Tool, error) {
	c := a.hub.Catalog()
	tool, ok := c.Find(ctx, session, name)
	if !ok && a.hub.AwaitSlow(ctx) {
		c = a.hub.Catalog()
		tool, ok = c.Find(ctx, session, name)
	}
	if ok && a.policy(c).AllowsTool(tool.Tool) {
		return c, tool, nil
	}
	reason := errNotAllowed
	if !ok {
		reason = a.whyUnknown(ctx, c, name)
	}
	return nil, catalog.Tool{}, fmt.Errorf("%w %q; %w", ErrUnknownTool, clip.Line(name, 100), reason)
}

// whyUnknown helps a caller whose tool nobody serves.
func (a *Agent) whyUnknown(ctx context.Context, c *catalog.Catalog, name string) error {
	for _, s := range c.Skipped {
		if slices.ContainsFunc(s.Manifest().GetTools(), func(t *pluginv1.Tool) bool { return t.GetName() == name }) {
			return fmt.Errorf("%w: %w", errPluginSkipped, s.Reason)
		}
	}
	tools, problems := a.Offer(ctx)
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.GetName()
	}
	hint := "the tools are " + strings.Join(names, ", ")
	if similar := schema.Similar(name, names); similar != "" {
		hint = fmt.Sprintf("the nearest is %q", similar)
	}
	// It may be one that the project has yet to set up, which a plugin's instructions would then name.
	for _, e := range c.Entries {
		text := e.Manifest.GetInstructions()
		if e.Manifest.GetHasProjectTools() && strings.Contains(name, "_") && strings.Contains(text, name) {
			hint = "it is not offered here. " + strings.TrimSuffix(text, ".")
		}
	}
	for _, s := range c.Skipped {
		problems = append(problems, fmt.Sprintf("the %s plugin is unavailable: %v", s.Name, s.Reason))
	}
	return errors.New(clip.Line(strings.Join(append([]string{hint}, problems...), ". "), 6000))
}
