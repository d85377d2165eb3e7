// Package dirs knows where global recipes are kept, and edits that setting.
package dirs

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// EnvVar holds more folders, separated as in PATH.
const EnvVar = "LDS_RECIPE_GLOBAL_DIRS"

// RecipeSettings is [recipes] in config.toml.
type RecipeSettings struct {
	Dirs []string `json:"dirs,omitempty"`
	// Dotenv lets justfiles load dotenv files in strict mode.
	Dotenv bool `json:"dotenv,omitempty"`
}

// PathSettings is [paths] in config.toml.
type PathSettings struct {
	GlobalJustfile string `json:"global_justfile,omitempty"`
}

// The tables of config.toml that the plugin reads.
var (
	Recipes = sdk.NewTable[RecipeSettings]("recipes")
	Paths   = sdk.NewTable[PathSettings]("paths")
)

// Default returns the folder whose justfile is always read.
func Default(s sdk.Settings) string { return filepath.Dir(s.ConfigPath) }

// Configured returns the places that the operator added, from the lowest
// priority up. Each is a folder or a justfile, and need not exist.
func Configured(s sdk.Settings) []string {
	var places []string
	add := func(base string, paths ...string) {
		for _, path := range paths {
			path = strings.TrimSpace(path)
			if path != "" {
				places = append(places, roots.Abs(base, path))
			}
		}
	}
	add(Default(s), Paths.Get(s).GlobalJustfile)
	add(Default(s), Recipes.Get(s).Dirs...)
	add("", filepath.SplitList(os.Getenv(EnvVar))...)
	return places
}
