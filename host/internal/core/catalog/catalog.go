// Package catalog knows what the installed plugins offer, without starting
// them when it can help it.
//
// A manifest is cached under the binary's inode, size and change time, and the settings. Tools
// that depend on the project are cached under the files that the plugin names. A slow plugin
// delays a tool list by under 3 s, and joins it later. A running host polls those files, because
// a watcher follows neither links nor folders that are yet to be made.
//
// A tool's name is served once: by the host, then by plugins' fixed tools, then by the project's. `lds doctor`
// shows a clash.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/roots"
)

// A Catalog is the plugins in service under one Config. It does not change.
type Catalog struct {
	Config *config.Config
	// Entries are sorted by name.
	Entries []*Entry
	// Skipped are the binaries that are not in service.
	Skipped []Skipped
	// Warnings are about config.toml and the root.
	Warnings []string
	// Fault is set if the config may not say what the operator meant. No tool may then run.
	Fault error
	// Policy is that of Config, for these plugins.
	Policy config.Policy
	// Reserved are the paths that no tool may write.
	Reserved []string

	// leftOut are installed plugins that the operator's list of plugins does not name.
	leftOut []*Entry
	fixed   List
}

// Skipped is a binary that could not be put in service.
type Skipped struct {
	Name, Path string
	Reason     error

	entry *Entry
}

// Manifest returns what the plugin would offer if its config had no fault. It is
// nil if the plugin was skipped for another reason.
func (s Skipped) Manifest() *pluginv1.Manifest {
	if s.entry.outcome() != nil {
		return nil
	}
	return s.entry.Manifest
}

// Provider returns the first plugin whose manifest has a capability. If none in
// service has it, the error says why one that has it is not, or is [ErrNoProvider].
func (c *Catalog) Provider(has func(*pluginv1.Manifest) bool) (*Entry, error) {
	for _, e := range c.Entries {
		if has(e.Manifest) {
			return e, nil
		}
	}
	for _, s := range c.Skipped {
		if has(s.Manifest()) {
			return nil, fmt.Errorf("the %s plugin is unavailable: %w", s.Name, s.Reason)
		}
	}
	return nil, ErrNoProvider
}

// InstalledProvider is Provider for a capability that guards others. It also takes a
// plugin that the operator has left out, and does not rule out one that gives no manifest.
func (c *Catalog) InstalledProvider(ctx context.Context, has func(*pluginv1.Manifest) bool) (*Entry, error) {
	found, err := c.Provider(has)
	if !errors.Is(err, ErrNoProvider) {
		return found, err
	}
	unknown := slices.Clone(c.leftOut)
	for _, s := range c.Skipped {
		unknown = append(unknown, s.entry)
	}
	for _, e := range unknown {
		select {
		case <-e.described:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if fault := e.outcome(); fault != nil {
			err = fmt.Errorf("the %s plugin, which may be the one for that, is unavailable: %w", e.Name, fault)
		} else if has(e.Manifest) {
			return e, nil
		}
	}
	return nil, err
}

// RunsCode reports whether a plugin may run code that the agent can edit.
func RunsCode(m *pluginv1.Manifest) bool {
	executes := func(t *pluginv1.Tool) bool { return t.GetEffect() == pluginv1.Effect_EFFECT_EXEC }
	return m.GetHasProjectTools() || slices.ContainsFunc(m.GetTools(), executes)
}

// ErrNoProvider means that no plugin has a capability.
var ErrNoProvider = errors.New("no plugin for that is installed")

// AwaitSlow waits for the plugins that were skipped only for being slow at
// their first start, and reports whether there were any.
func (c *Catalog) AwaitSlow(ctx context.Context) (waited bool) {
	for _, s := range c.Skipped {
		if s.entry.attempt == 0 && errors.Is(s.Reason, errSlow) {
			await(ctx, s.entry.described, s.entry.began.Add(askTimeout))
			waited = true
		}
	}
	return waited
}

// A Tool is a tool and who serves it.
type Tool struct {
	*pluginv1.Tool
	// Entry is nil for one of the host's own.
	Entry *Entry
}

// Provider returns the name of the tool's plugin, or "lds".
func (t Tool) Provider() string {
	if t.Entry == nil {
		return "lds"
	}
	return t.Entry.Name
}

// A List is a set of tools, before the policy narrows it.
type List struct {
	byName map[string]Tool
	// Problems says which tools were left out, and why.
	Problems []string
}

// add serves each name once: the first to bring it keeps it. The problems are those of the same source.
func (l *List) add(e *Entry, tools []*pluginv1.Tool, problems []string) {
	for _, t := range tools {
		tool := Tool{Tool: t, Entry: e}
		if holder, taken := l.byName[t.GetName()]; taken {
			const clash = "name clash: %s from %s is left out, as %s serves that name; rename it"
			l.Problems = append(l.Problems, fmt.Sprintf(clash, t.GetName(), tool.Provider(), holder.Provider()))
			continue
		}
		l.byName[t.GetName()] = tool
	}
	for _, problem := range problems {
		l.Problems = append(l.Problems, e.Name+": "+problem)
	}
}

// Allowed returns the tools that the policy lets through, sorted by name.
func (l List) Allowed(policy config.Policy) []Tool {
	var tools []Tool
	for _, t := range l.byName {
		if policy.AllowsTool(t.Tool) {
			tools = append(tools, t)
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.GetName(), b.GetName()) })
	return tools
}

func (c *Catalog) index(hostTools []*pluginv1.Tool) {
	c.fixed = List{byName: map[string]Tool{}}
	c.fixed.add(nil, hostTools, nil)
	c.Reserved = c.Config.Dirs.Reserved()
	var manifests []*pluginv1.Manifest
	for _, e := range c.Entries {
		if c.Config.AllowsPlugin(e.Name) { // the one that confines is here in any case
			c.fixed.add(e, e.Manifest.GetTools(), e.leftOut)
		}
		manifests = append(manifests, e.Manifest)
	}
	for _, s := range c.Skipped {
		manifests = append(manifests, s.Manifest())
	}
	for _, manifest := range manifests {
		for _, dir := range manifest.GetReservedDirs() {
			c.Reserved = append(c.Reserved, roots.Real(roots.Abs("", dir)))
		}
	}
	var installed []*pluginv1.Tool
	for _, t := range c.fixed.byName {
		installed = append(installed, t.Tool)
	}
	c.Policy = c.Config.Among(installed)
	c.Warnings = slices.Concat(c.Warnings, c.Config.Warnings)
	slices.Sort(c.Warnings)
	c.Warnings = slices.Compact(c.Warnings) // plugins may share a table
}

// Names returns the names of all fixed tools, whatever the policy, in no order.
func (c *Catalog) Names() iter.Seq[string] { return maps.Keys(c.fixed.byName) }

// Fixed returns the tools that do not depend on the project.
func (c *Catalog) Fixed() List { return c.fixed }

// List returns the host's tools, the plugins' fixed tools, and those that the
// session's project defines, in that order of precedence.
func (c *Catalog) List(ctx context.Context, session *pluginv1.Session) List {
	answers := make([]*pluginv1.ListProjectToolsResponse, len(c.Entries))
	var asking sync.WaitGroup
	for i, e := range c.Entries {
		if e.Manifest.GetHasProjectTools() {
			asking.Go(func() { answers[i] = e.projectTools(ctx, session) })
		}
	}
	asking.Wait()

	list := List{byName: maps.Clone(c.fixed.byName), Problems: slices.Clone(c.fixed.Problems)}
	for i, e := range c.Entries {
		list.add(e, answers[i].GetTools(), answers[i].GetProblems())
	}
	return list
}

// Find returns the named tool. Finding a fixed one asks no plugin anything,
// and does not call session.
func (c *Catalog) Find(ctx context.Context, session func() *pluginv1.Session, name string) (Tool, bool) {
	tool, ok := c.fixed.byName[name]
	if !ok {
		tool, ok = c.List(ctx, session()).byName[name]
	}
	return tool, ok
}
