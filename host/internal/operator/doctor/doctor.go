// Package doctor finds what is wrong with an installation, and how to fix it.
package doctor

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/operator/clients"
	"github.com/lds/lds/sdk"
)

type findings []sdk.Check

func (f *findings) add(name string, status sdk.Status, format string, args ...any) {
	*f = append(*f, sdk.Check{Name: name, Status: status, Evidence: fmt.Sprintf(format, args...)})
}

// Examine checks the config, the root, the plugins and the tools of an agent.
func Examine(ctx context.Context, h *hub.Hub, agent *hub.Agent, flags Flags) []sdk.Check {
	c := h.Catalog()
	var f findings
	f.flags(flags)
	f.config(c)
	f.state(c.Config.Dirs)
	f.confiner(ctx, h)
	f.plugins(ctx, c)
	f.policy(c)
	f.tools(ctx, agent)
	f.clients(c.Config.LaunchRoot, c.Config.Dirs.State, flags)
	return append(f, agent.Inspect(ctx).Checks...)
}

func (f *findings) config(c *catalog.Catalog) {
	path := c.Config.File.Path
	if _, err := os.Stat(path); err != nil {
		path += " does not exist, so the defaults apply"
	}
	f.add("config", sdk.StatusOK, "%s; the mode is %s", path, c.Config.Mode)
	for _, warning := range c.Warnings {
		f.add("config", sdk.StatusWarn, "%s", warning)
	}
	if c.Config.LaunchRoot == "" {
		f.add("root", sdk.StatusWarn, "this folder is in no project; launch lds in one, or name one with --root")
	} else {
		f.add("root", sdk.StatusOK, "%s", c.Config.LaunchRoot)
	}
}

// confiner checks that a plugin confines code, if another runs some. That plugin reports on its own backend.
func (f *findings) confiner(ctx context.Context, h *hub.Hub) {
	c := h.Catalog()
	_, noCode := c.Provider(catalog.RunsCode)
	if _, err := h.Confiner(ctx); err != nil && noCode == nil && c.Config.Settings.GetIsolation() != "" {
		f.add("isolation", sdk.StatusFail, "no code will run, as %v", err)
	}
}

func (f *findings) plugins(ctx context.Context, c *catalog.Catalog) {
	if len(c.Entries)+len(c.Skipped) == 0 {
		f.add("plugins", sdk.StatusFail, "there are none; add some with `lds plugin install`, or put them beside %s",
			c.Config.Dirs.Host)
	}
	for _, s := range c.Skipped {
		fix := fmt.Sprintf("Replace %s with `lds plugin install`", s.Path)
		if s.Manifest() != nil {
			fix = "It is unavailable until you fix the config"
		}
		f.add("plugin "+s.Name, sdk.StatusFail, "%v. %s, or run `lds plugin remove %s`", s.Reason, fix, s.Name)
	}
	for _, e := range c.Entries {
		// Its manifest may have come from the cache, which proves nothing.
		if _, err := catalog.Describe(ctx, e.Plugin, c.Config.Settings); err != nil {
			f.add("plugin "+e.Name, sdk.StatusFail, "%v. Replace %s with `lds plugin install`", err, e.Path)
		} else {
			f.add("plugin "+e.Name, sdk.StatusOK, "%s, at %s", e.Manifest.GetVersion(), e.Path)
		}
	}
	f.programs(ctx, c)
}

func (f *findings) tools(ctx context.Context, agent *hub.Agent) {
	tools, problems := agent.Offer(ctx)
	for _, problem := range problems {
		f.add("tools", sdk.StatusFail, "%s", problem)
	}
	status, text := sdk.StatusOK, strconv.Itoa(len(tools))
	for _, client := range clients.All() {
		if warning := client.ToolWarning(len(tools)); warning != "" && client.Installed() {
			status, text = sdk.StatusWarn, warning
		}
	}
	f.add("tools", status, "%s", text)
}
