// Package checks runs a project's setup, tests and lint. Those are tools of the
// recipe plugin, so it calls them through the host.
package checks

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/lds/lds/sdk"
)

// ConfigName is the file in which a project lists its commands.
const ConfigName = ".safe-dev.toml"

// A Tool runs one kind of command.
type Tool string

// The tools that this package calls.
const (
	Setup Tool = "run_setup"
	Tests Tool = "run_tests"
	Lint  Tool = "run_lint"
)

// Configured counts the commands that a project has for each tool. It is read
// from the project's file, and not from the list of tools, since a check that is
// configured and cannot run must not pass for one that does not exist.
type Configured map[Tool]int

// commands are one target's keys. Their values are for the recipe plugin to judge.
type commands struct {
	Setup *toml.Primitive `toml:"setup"`
	Test  *toml.Primitive `toml:"test"`
	Lint  *toml.Primitive `toml:"lint"`
}

// Read reads the file of the first of dirs that has one.
func Read(dirs ...string) (Configured, error) {
	for _, dir := range dirs {
		var file struct {
			commands
			Targets []commands `toml:"targets"`
		}
		_, err := toml.DecodeFile(filepath.Join(dir, ConfigName), &file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, sdk.Errorf(sdk.CodeInvalidConfig, "%s cannot be read, and the user must fix it: %w", ConfigName, err)
		}
		return count(append(file.Targets, file.commands)), nil
	}
	return nil, nil
}

func count(targets []commands) Configured {
	configured := Configured{}
	for _, t := range targets {
		for tool, command := range map[Tool]*toml.Primitive{Setup: t.Setup, Tests: t.Test, Lint: t.Lint} {
			if command != nil {
				configured[tool]++
			}
		}
	}
	return configured
}

// Checks returns those of Tests and Lint that have a command.
func (c Configured) Checks() []Tool {
	return slices.DeleteFunc([]Tool{Tests, Lint}, func(tool Tool) bool { return c[tool] == 0 })
}
