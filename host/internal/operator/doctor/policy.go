package doctor

import (
	"path"
	"slices"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/schema"
)

// policy warns of names in the lists of plugins and tools that have no effect.
func (f *findings) policy(c *catalog.Catalog) {
	var plugins, tools []string
	for _, s := range c.Skipped {
		plugins = append(plugins, s.Name)
	}
	for _, e := range c.Entries {
		plugins = append(plugins, e.Name)
		for _, tool := range e.Manifest.GetTools() {
			tools = append(tools, tool.GetName())
		}
	}
	for _, pattern := range c.Config.Plugins {
		if !matchesAny(pattern, plugins) {
			f.add("plugins", sdk.StatusWarn, "%q matches no installed plugin; `lds plugin list` has their names", pattern)
		}
	}
	// A name that matches nothing may be that of another project's tool, so only a misspelling is reported.
	for _, pattern := range slices.Concat(c.Config.Tools, c.Config.ExcludeTools) {
		if similar := schema.Similar(pattern, tools); similar != "" && !matchesAny(pattern, tools) {
			f.add("tools", sdk.StatusWarn, "%q matches no tool; did you mean %s?", pattern, similar)
		}
	}
}

func matchesAny(pattern string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(pattern, name) // lds does not start with a faulty pattern
		return matched
	})
}
