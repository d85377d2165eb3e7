package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/glob"
)

// Config is the [pack] table of config.toml. Each list adds globs to the built-in ones.
type Config struct {
	SecretGlobs  []string `json:"secret_globs,omitempty"`
	CacheDirs    []string `json:"cache_dirs,omitempty"`
	Keep         []string `json:"keep,omitempty"`
	NoLinkReport []string `json:"no_link_report,omitempty"`
}

// Table declares the [Config].
var Table = func() *sdk.Table[Config] {
	table := sdk.NewTable[Config]("pack")
	table.Validate = Config.validate
	return table
}()

func (c Config) all() []string {
	return slices.Concat(c.SecretGlobs, c.CacheDirs, c.Keep, c.NoLinkReport)
}

// Empty reports whether the table changes nothing.
func (c Config) Empty() bool { return len(c.all()) == 0 }

func (c Config) validate() error {
	for _, written := range c.all() {
		if glob.Check(written) != nil {
			return fmt.Errorf(`invalid pack pattern '%s': write a glob such as "*.vault" or "deploy/**"`, written)
		}
	}
	return nil
}

const (
	// A snapshot does not say what it is a copy of, so any may be of a secret.
	secretFiles = secrets.FileGlobs + " **/.sandbox-snapshots/*"
	cacheDirs   = "target node_modules .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .turbo .next " +
		".nuxt .parcel-cache .gradle"
)

type rules struct{ secret, templates, cache, keep, quietLinks Globs }

func (c Config) rules() rules {
	return rules{
		secret:     compile(append(strings.Fields(secretFiles), c.SecretGlobs...), true),
		keep:       Compile(c.Keep),
		templates:  Compile(strings.Fields(secrets.TemplateGlobs)),
		cache:      compile(append(strings.Fields(cacheDirs), c.CacheDirs...), false),
		quietLinks: Compile(c.NoLinkReport),
	}
}

// Globs match a name at any depth or, if they hold a slash, a path from the root.
type Globs struct {
	written  []string
	patterns []glob.Pattern
	anyCase  bool
}

// Compile reads globs as users write them. A malformed one matches nothing.
func Compile(written []string) Globs { return compile(written, false) }

func compile(written []string, anyCase bool) Globs {
	compiled := Globs{written: written, anyCase: anyCase}
	for _, text := range written {
		if anyCase {
			text = strings.ToLower(text)
		}
		pattern, _ := glob.Compile(text)
		compiled.patterns = append(compiled.patterns, pattern)
	}
	return compiled
}

// Match returns the first glob that matches path, as it was written, or "".
func (gs Globs) Match(path string) string {
	if gs.anyCase {
		path = strings.ToLower(path)
	}
	for i := range gs.patterns {
		if gs.patterns[i].Match(path) {
			return gs.written[i]
		}
	}
	return ""
}

// reaches reports whether a glob with a slash names something below the folder at path.
func (gs Globs) reaches(path string) bool {
	depth := strings.Count(path, "/") + 1
	return slices.ContainsFunc(gs.patterns, func(pattern glob.Pattern) bool {
		parts := pattern.Parts()
		for n := 1; n < len(parts) && n <= depth; n++ {
			folder, _ := glob.Compile("/" + strings.Join(parts[:n], "/"))
			if parts[n-1] != "**" && folder.Covers(path) && (n == depth || parts[n] == "**") {
				return true
			}
		}
		return false
	})
}
