package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/BurntSushi/toml"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/schema"
)

const maxProjectFile = 1 << 20

// declared is what a config.toml says of routes.
type declared struct {
	Routes  []Route  `json:"route,omitempty"`
	Exports []Export `json:"export,omitempty"`
}

func projectFile(s *sdk.Session) string { return filepath.Join(s.Root, "config.toml") }

// readProject reads the root's config.toml, where other programs' keys may stand too.
func readProject(ctx context.Context, s *sdk.Session) (d declared, err error) {
	text, err := files.ReadFile(ctx, s, projectFile(s), maxProjectFile)
	if errors.Is(err, fs.ErrNotExist) {
		return d, nil
	}
	var ours struct {
		Route  any `toml:"route" json:"route"`
		Export any `toml:"export" json:"export"`
	}
	if err := errors.Join(err, toml.Unmarshal(text, &ours)); err != nil {
		return d, err
	}
	given, err := json.Marshal(ours)
	described, schemaErr := schema.For[declared]()
	if err := errors.Join(err, schemaErr); err != nil {
		return d, err
	}
	clean, violations := described.Check(given)
	if len(violations) > 0 {
		return d, errors.New(violations[0].String())
	}
	return d, json.Unmarshal(clean, &d)
}

// Untrusted says so if the project declares routes that the user has not allowed.
func Untrusted(ctx context.Context, s *sdk.Session) string {
	if s.Root == "" || files.Trusted(s.Settings, s.Root) {
		return ""
	}
	if project, _ := readProject(ctx, s); len(project.Routes) == 0 {
		return ""
	}
	return fmt.Sprintf("the routes in %s are not started; the user can add %q to trusted_projects in %s",
		projectFile(s), s.Root, s.ConfigPath)
}
