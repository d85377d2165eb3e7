package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Policy narrows what is served. An empty list narrows nothing.
type Policy struct {
	ReadOnly     bool     `json:"read_only,omitempty"`
	Profile      string   `json:"profile" default:"full" enum:"full,lean,code"`
	Plugins      []string `json:"plugins,omitempty"`
	Tools        []string `json:"tools,omitempty"`
	ExcludeTools []string `json:"exclude_tools,omitempty"`

	// beyondProfile has the patterns of Tools that match no tool of the profile.
	beyondProfile []string
}

func (p *Policy) applyFlags(flags Policy) error {
	p.ReadOnly = p.ReadOnly || flags.ReadOnly
	p.Profile = cmp.Or(flags.Profile, p.Profile)
	p.Plugins = override(p.Plugins, flags.Plugins)
	p.Tools = override(p.Tools, flags.Tools)
	p.ExcludeTools = override(p.ExcludeTools, flags.ExcludeTools)
	if !slices.Contains([]string{"full", "lean", "code"}, p.Profile) {
		return fmt.Errorf("--profile must be full, lean or code, not %q", p.Profile)
	}
	for _, glob := range slices.Concat(p.Plugins, p.Tools, p.ExcludeTools) {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("%q, in a list of plugins or tools, is not a valid glob", glob)
		}
	}
	return nil
}

// WantsText reports whether results are plain text, made for a model. Otherwise they are JSON.
func (p Policy) WantsText() bool { return p.Profile == string(sdk.ProfileCode) }

// AllowsPlugin reports whether the named plugin may be loaded.
func (p Policy) AllowsPlugin(name string) bool {
	return len(p.Plugins) == 0 || matchesAny(p.Plugins, name)
}

// Among returns the policy for the given installed tools. A pattern of Tools picks
// among those of the profile, or among all if it matches none of those.
func (p Policy) Among(installed []*pluginv1.Tool) Policy {
	p.beyondProfile = slices.DeleteFunc(slices.Clone(p.Tools), func(pattern string) bool {
		return slices.ContainsFunc(installed, func(t *pluginv1.Tool) bool {
			return p.lists(t) && matchesAny([]string{pattern}, t.GetName())
		})
	})
	return p
}

func (p Policy) lists(t *pluginv1.Tool) bool {
	return !t.GetUnlisted() && (p.Profile != string(sdk.ProfileLean) || t.GetLean())
}

// AllowsTool reports whether a tool may be served.
func (p Policy) AllowsTool(t *pluginv1.Tool) bool {
	name := t.GetName()
	chosen := p.lists(t) && (len(p.Tools) == 0 || matchesAny(p.Tools, name)) || matchesAny(p.beyondProfile, name)
	return chosen && !matchesAny(p.ExcludeTools, name) && (!p.ReadOnly || t.GetEffect() == pluginv1.Effect_EFFECT_READ)
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
}
