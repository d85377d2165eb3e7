// Package allowed gathers the recipes that an agent may run, from the whole chain
// of justfiles.
//
// A broken justfile costs its own recipes, and those of the same names that it would override.
package allowed

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/schema"
)

// CodeNotAllowed is the error code for a recipe that is unknown, private or untagged.
const CodeNotAllowed = "recipe_not_allowed"

const (
	groupAllow  = "allow-agent"
	groupPlugin = "lds-plugin"
	legacyTag   = "[allow-agent]"
)

// HowToStart is the advice for a project that allows nothing yet.
const HowToStart = "No recipe is allowed yet. " +
	"The user can put [group('allow-agent')] above a recipe in the justfile. " +
	"For tests and lint there are run_tests and run_lint; if those are missing, the user can run `lds init`."

// Recipes holds the allowed recipes of all justfiles, as they were at one moment.
type Recipes struct {
	// Justfiles are in order of rising priority.
	Justfiles []*Justfile
	// Watched holds the paths, present or not, whose change would change the recipes.
	Watched []string

	entries map[string]*Entry
}

// An Entry is an allowed recipe.
type Entry struct {
	*just.Recipe
	Module   *just.Module
	Justfile *Justfile
}

// Open reads the chain. The project's justfile is that of the first of
// projects to have one. A justfile that cannot be read costs its own recipes.
func Open(ctx context.Context, s *sdk.Session, loader *just.Loader, projects ...string) *Recipes {
	rs := &Recipes{entries: map[string]*Entry{}}
	rs.findJustfiles(s, projects)
	for _, file := range rs.Justfiles {
		file.load(ctx, s, loader)
		rs.Watched = append(rs.Watched, file.sources.Watched...)
		if file.Err != nil {
			// A recipe that the file would override must not run in its place.
			maps.DeleteFunc(rs.entries, func(name string, _ *Entry) bool { return file.mayDefine(name) })
			continue
		}
		for m := range file.Top.All() {
			for _, r := range m.Recipes {
				tagged := r.InGroup(groupAllow) || r.InGroup(groupPlugin) || slices.Contains(strings.Fields(r.Doc), legacyTag)
				if tagged && !r.Private {
					rs.entries[r.Namepath] = &Entry{Recipe: r, Module: m, Justfile: file}
				}
			}
		}
	}
	return rs
}

// Entries returns the allowed recipes, by name.
func (rs *Recipes) Entries() []*Entry {
	return slices.SortedFunc(maps.Values(rs.entries),
		func(a, b *Entry) int { return strings.Compare(a.Namepath, b.Namepath) })
}

// Find returns the allowed recipe with exactly that name.
func (rs *Recipes) Find(name string) (*Entry, error) {
	if entry := rs.entries[name]; entry != nil {
		return entry, nil
	}
	var broken []string
	for _, file := range slices.Backward(rs.Justfiles) {
		if file.Err != nil && (file.mayDefine(name) || len(rs.entries) == 0) {
			return nil, file.Err
		}
		if file.Err != nil {
			broken = append(broken, " Also, "+file.Err.Error())
		}
	}
	advice := HowToStart
	if len(rs.entries) > 0 {
		advice = "recipe_run without a recipe gives the allowed ones."
		if nearest := schema.Similar(name, slices.Sorted(maps.Keys(rs.entries))); nearest != "" {
			advice = "The nearest allowed one is '" + nearest + "'; recipe_run without a recipe gives them all."
		}
	}
	return nil, sdk.Errorf(CodeNotAllowed, "recipe '%s' not in allow-agent group. %s%s", clip.Line(name, 100), advice,
		strings.Join(broken, ""))
}

// Problems says why justfiles are left out.
func (rs *Recipes) Problems() (problems []string) {
	for _, file := range rs.Justfiles {
		if file.Err != nil && !slices.Contains(problems, file.Err.Error()) {
			problems = append(problems, file.Err.Error())
		}
	}
	return problems
}

// Description returns the recipe's doc comment, without the legacy tag.
func (e *Entry) Description() string {
	return strings.TrimSpace(strings.Replace(e.Doc, legacyTag, "", 1))
}

// Tool returns the name of the recipe's own tool, or "" if it has none.
func (e *Entry) Tool() string {
	if !e.InGroup(groupPlugin) {
		return ""
	}
	return strings.ReplaceAll(e.Namepath, "::", "_")
}

// Contract returns what the recipe takes.
func (e *Entry) Contract() (*contract.Contract, error) {
	c, err := contract.Of(e.Module, e.Recipe)
	if err != nil {
		return nil, sdk.Errorf(just.CodeBroken, "recipe %s of %s cannot be used until the user fixes it: %w",
			e.Namepath, e.Justfile.Path, err)
	}
	return c, nil
}

// Dir returns where just starts the recipe when it is told to use dir: a
// module's recipes stay in the module's folder.
func (e *Entry) Dir(dir string) string {
	if e.Module != e.Justfile.Top && len(e.Attribute("no-cd")) == 0 {
		return filepath.Dir(e.Module.Source)
	}
	return dir
}
