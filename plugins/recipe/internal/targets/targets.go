// Package targets reads the commands of .safe-dev.toml.
//
// A test's path is rewritten from the target's cwd, and dropped if it is that. It gets a leading
// ./ where it could be read as an option, a variable, or a task of make or just. The test runner
// is found in the command's words, or in the last command of the package.json script that they name.
//
//   - Go gets the file's package, and -run for exactly the name.
//   - pytest gets the path as it is, or -k for a folder or no file.
//   - vitest and jest get the file, and a pattern for the tests whose full name ends so.
//   - Cargo gets the package, the test program, and --exact for the name in that file's modules.
//     For a folder or no file the name is a filter, and so is a path that does not exist.
//
// That no test ran is read from the closing lines of those five, and of unittest, mocha and
// node --test. Tests that were skipped did not run.
package targets

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/lds/lds/sdk/schema"
)

// FileName is the name of the file in a project's root.
const FileName = ".safe-dev.toml"

const (
	maxFileSize      = 1 << 20
	defaultMaxOutput = 20_000
)

var knownKeys = []string{
	"name", "lint", "test", "format", "setup", "path_prefix", "cwd", "default_path",
	"timeout_seconds", "max_output_chars", "targets",
}

// Kind is the key of a command.
type Kind string

// The commands that a target can have.
const (
	Lint   Kind = "lint"
	Test   Kind = "test"
	Format Kind = "format"
	Setup  Kind = "setup"
)

// A Target is a part of a project, with its own commands.
type Target struct {
	Name string
	// Prefix and Dir are clean, and start from the project's root, which is ".".
	Prefix, Dir string
	Commands    map[Kind][]string
	// DefaultPath follows the test command when the caller gives no path.
	DefaultPath string
	// Narrowed says that the test command selects what the caller asked for.
	Narrowed bool
	// Timeout is zero unless the file sets it.
	Timeout   time.Duration
	MaxOutput int
}

// A Config is what is sound in one file.
type Config struct {
	// Path is empty if there is no file.
	Path    string
	Targets []Target
	// Problems says what is left out, and why.
	Problems []string
}

// Load reads the first of paths that exists.
func Load(paths []string) *Config {
	for _, path := range paths {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		c := &Config{Path: path}
		var top map[string]any
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
			err = errors.New("it must be a regular file of at most 1 MiB")
		} else if _, err = toml.DecodeFile(path, &top); err == nil {
			c.read(top)
		}
		if err != nil {
			c.problem("%v", err)
		}
		return c
	}
	return &Config{}
}

func (c *Config) problem(format string, args ...any) {
	c.Problems = append(c.Problems, c.Path+": "+fmt.Sprintf(format, args...))
}

func (c *Config) read(top map[string]any) {
	list, listed := top["targets"]
	delete(top, "targets")
	base, _ := c.target(Target{Name: "default", Prefix: ".", Dir: ".", MaxOutput: defaultMaxOutput}, top, "")
	if len(base.Commands) > 0 {
		c.Targets = append(c.Targets, base)
	}

	tables, ok := list.([]map[string]any)
	if inline, isInline := list.([]any); isInline {
		ok = true
		for _, item := range inline {
			table, _ := item.(map[string]any) // anything else lacks a name
			tables = append(tables, table)
		}
	}
	if listed && !ok {
		c.problem("targets must be written as [[targets]] tables")
	}
	for i, table := range tables {
		name, _ := table["name"].(string)
		switch {
		case strings.TrimSpace(name) == "":
			c.problem("target %d needs a name, so it is left out", i+1)
		case slices.ContainsFunc(c.Targets, func(t Target) bool { return t.Name == name }):
			c.problem("the name %q is taken, so target %d is left out", name, i+1)
		default:
			inherited := Target{Name: name, Prefix: ".", Dir: ".", Timeout: base.Timeout, MaxOutput: base.MaxOutput}
			if t, ok := c.target(inherited, table, fmt.Sprintf("target %q: ", name)); ok {
				c.Targets = append(c.Targets, t)
			}
		}
	}
}

// target sets the keys of table on t. A bad value costs only what depends on it.
func (c *Config) target(t Target, table map[string]any, where string) (_ Target, usable bool) {
	t.Commands, usable = map[Kind][]string{}, true
	for _, key := range slices.Sorted(maps.Keys(table)) {
		fault := ""
		switch value := table[key]; key {
		case "name":
		case "lint", "test", "format", "setup":
			switch argv, ok := command(value); {
			case !ok:
				fault = `must be a list of strings, such as ["make", "` + key + `"], so it is left out`
			case shellWord(argv) != "":
				fault = fmt.Sprintf(`has %q, which needs a shell, so it is left out; `+
					`put the whole command in one string, as in ["sh", "-c", "make && make test"]`, shellWord(argv))
			default:
				t.Commands[Kind(key)] = argv
			}
		case "path_prefix", "cwd":
			dir, ok := folder(value)
			if !ok {
				fault, usable = "must be a folder inside the project, from its root, so the target is left out", false
			} else if key == "cwd" {
				t.Dir = dir
			} else {
				t.Prefix = dir
			}
		case "default_path":
			t.DefaultPath, _ = value.(string)
			if t.DefaultPath == "" {
				fault = "must be a string, so it is ignored"
			}
		case "timeout_seconds", "max_output_chars":
			n, ok := positive(value)
			if !ok {
				fault = "must be a positive number, so it is ignored"
			} else if key == "timeout_seconds" {
				t.Timeout = time.Duration(n * float64(time.Second))
			} else {
				t.MaxOutput = max(1, int(n))
			}
		default:
			fault = "is not known; the keys are " + strings.Join(knownKeys, ", ")
			if nearest := schema.Similar(key, knownKeys); nearest != "" {
				fault = "is not known; did you mean " + nearest + "?"
			}
		}
		if fault != "" {
			c.problem("%s%s %s", where, key, fault)
		}
	}
	if !usable {
		t.Commands = nil
	}
	return t, usable
}

func command(value any) ([]string, bool) {
	items, _ := value.([]any)
	var argv []string
	for _, item := range items {
		word, ok := item.(string)
		if !ok {
			return nil, false
		}
		argv = append(argv, word)
	}
	return argv, len(argv) > 0 && argv[0] != ""
}

func folder(value any) (string, bool) {
	text, ok := value.(string)
	dir := filepath.Clean(strings.ReplaceAll(text, `\`, "/"))
	return dir, ok && filepath.IsLocal(dir)
}

func positive(value any) (float64, bool) {
	n, _ := value.(float64)
	if whole, ok := value.(int64); ok {
		n = float64(whole)
	}
	return min(n, 1e9), n > 0
}

// With returns the targets that have a command of that kind.
func (c *Config) With(kind Kind) []Target {
	return slices.DeleteFunc(slices.Clone(c.Targets), func(t Target) bool { return t.Commands[kind] == nil })
}

// Describe lists targets with the paths that they own.
func Describe(targets []Target) string {
	var names []string
	for _, t := range targets {
		owns := t.Prefix
		if owns == "." {
			owns = "every path"
		}
		names = append(names, t.Name+" ("+owns+")")
	}
	return strings.Join(names, ", ")
}
