// Package schemas holds the rules that chapters follow: a state machine, and
// the sections that can be written.
package schemas

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/lds/lds/sdk"
)

const (
	// Canonical is the key of the usual schema, and formerCanonical its key in old journals.
	Canonical       = "journal-mcp-canonical-v1"
	formerCanonical = "ytk-canonical-v1"

	// MaxSize bounds a schema's text, in bytes.
	MaxSize = 256 << 10
	// CodeInvalid is the error code for a text that is no usable schema.
	CodeInvalid = "invalid_schema"
)

// A Schema is the rules for one kind of chapter.
type Schema struct {
	ID          string             `yaml:"schema_id" json:"schema_id"`
	Version     *uint32            `yaml:"version" json:"version"`
	States      []state            `yaml:"states" json:"states"`
	Transitions []transition       `yaml:"transitions" json:"transitions"`
	Sections    map[string]section `yaml:"sections" json:"sections"`
	Render      struct {
		Layout Layout `yaml:"file_projection"`
	} `yaml:"render" json:"-"`
}

// A Layout says how a chapter looks in Markdown. Any part may be empty.
type Layout struct {
	SectionOrder  []string `yaml:"section_order" json:"section_order"`
	ChapterHeader string   `yaml:"chapter_header" json:"chapter_header"`
	SectionHeader string   `yaml:"section_header" json:"section_header"`
}

type state struct {
	ID       string `yaml:"id" json:"id"`
	Initial  bool   `yaml:"initial" json:"initial"`
	Terminal bool   `yaml:"terminal" json:"terminal"`
}

type transition struct {
	From     string `yaml:"from" json:"from"`
	To       string `yaml:"to" json:"to"`
	On       string `yaml:"on" json:"on"`
	Requires struct {
		Present  []string `yaml:"sections_present" json:"sections_present"`
		NonEmpty []string `yaml:"sections_non_empty" json:"sections_non_empty"`
	} `yaml:"requires" json:"requires,omitzero"`
}

type section struct {
	Required         bool   `yaml:"required" json:"required"`
	EvidenceRequired bool   `yaml:"evidence_required" json:"evidence_required"`
	Description      string `yaml:"description" json:"description"`
	Policy           string `yaml:"append_policy" json:"append_policy,omitempty"`
	Hooks            []hook `yaml:"hooks" json:"hooks,omitempty"`
}

type hook struct {
	OnAppend struct {
		Type     string   `yaml:"type" json:"type"`
		Patterns []string `yaml:"patterns" json:"patterns"`
		Response string   `yaml:"response" json:"response"`
	} `yaml:"on_append" json:"on_append"`
}

// Key returns the name by which chapters refer to the schema.
func (s *Schema) Key() string { return fmt.Sprintf("%s-v%d", s.ID, *s.Version) }

// Parse reads a schema from YAML, ignoring the fields that it does not know.
func Parse(text []byte) (*Schema, error) {
	if len(text) > MaxSize {
		return nil, sdk.Errorf(sdk.CodeTooLarge, "the schema has %d bytes, and the limit is %d", len(text), MaxSize)
	}
	var s Schema
	if err := yaml.Unmarshal(text, &s); err != nil {
		return nil, sdk.Errorf(CodeInvalid, "the schema cannot be read: %w", err)
	}
	if strings.TrimSpace(s.ID) == "" || s.Version == nil {
		return nil, sdk.Errorf(CodeInvalid, "a schema needs schema_id and version; journal_schema_show gives an example")
	}
	for _, t := range s.Transitions {
		for _, name := range slices.Concat(t.Requires.Present, t.Requires.NonEmpty) {
			if _, ok := s.Sections[name]; !ok {
				return nil, sdk.Errorf(CodeInvalid, "a transition requires the section '%s'; declare it under sections", name)
			}
		}
	}
	policies := []string{"append-only-chain", "append-only-log", appendOnce, "replace-forbidden"}
	for _, name := range slices.Sorted(maps.Keys(s.Sections)) {
		if policy := s.Sections[name].Policy; policy != "" && !slices.Contains(policies, policy) {
			return nil, sdk.Errorf(CodeInvalid, "the section '%s' has the append_policy '%s'; use one of %s", name,
				policy, strings.Join(policies, ", "))
		}
	}
	return &s, nil
}

//go:embed builtin
var builtin embed.FS

// BuiltIn returns the schemas that every journal has, by key. The map is the
// caller's own, but the schemas are shared.
func BuiltIn() map[string]*Schema { return maps.Clone(parseBuiltIn()) }

var parseBuiltIn = sync.OnceValue(func() map[string]*Schema {
	found := map[string]*Schema{}
	for _, key := range []string{Canonical, "madr-v1", "minimal-v1"} {
		text, _ := builtin.ReadFile("builtin/" + key + ".yaml")
		s, err := Parse(text)
		if err != nil {
			panic(err)
		}
		found[key] = s
	}
	found[formerCanonical] = found[Canonical]
	return found
})
