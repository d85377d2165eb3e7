package files

import (
	"fmt"
	"slices"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/glob"
	"github.com/lds/lds/sdk/roots"
)

// policy is the [files] table of config.toml.
type policy struct {
	// Protect, Unprotect and Hide hold globs.
	Protect   []string `json:"protect,omitempty"`
	Unprotect []string `json:"unprotect,omitempty"`
	Hide      []string `json:"hide,omitempty"`
	// Read holds folders outside the root. If it is nil, it stands for the dependencies.
	Read []string `json:"read,omitempty"`
}

var (
	policyTable  = validated(sdk.NewTable[policy]("files"), policy.validate)
	trustedTable = validated(sdk.NewTable[[]string]("trusted_projects"), validateTrusted)
)

func validated[T any](table *sdk.Table[T], validate func(T) error) *sdk.Table[T] {
	table.Validate = validate
	return table
}

// Config returns the parts of config.toml that this package reads, for
// Plugin.Config: the table [files] and the list trusted_projects.
func Config() []sdk.ConfigTable { return []sdk.ConfigTable{policyTable, trustedTable} }

// Trusted reports whether the user's config lets the project at the resolved
// path dir have a config.toml of its own. Strict mode then protects that file.
func Trusted(s sdk.Settings, dir string) bool { return slices.Contains(trustedProjects(s), dir) }

func trustedProjects(s sdk.Settings) []string {
	dirs := trustedTable.Get(s)
	for i, dir := range dirs {
		dirs[i] = roots.Real(roots.Abs("", dir))
	}
	return dirs
}

func validateTrusted(dirs []string) error {
	for _, dir := range dirs {
		if !isAbsolute(dir) {
			return fmt.Errorf("%q must start with / or ~/", dir)
		}
	}
	return nil
}

func (p policy) validate() error {
	for _, written := range slices.Concat(p.Protect, p.Unprotect, p.Hide) {
		if err := glob.Check(written); err != nil {
			return err
		}
	}
	for _, dir := range p.Read {
		if dir != dependencies && dir != "~" && !isAbsolute(dir) {
			return fmt.Errorf("read: %q must start with / or ~/, or be the word %q", dir, dependencies)
		}
	}
	return nil
}
