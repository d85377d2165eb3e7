package targets

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

// CodeNoTarget is the error code for a call that no configured command serves.
const CodeNoTarget = "no_target"

// Argv returns the target's whole command of that kind.
func (t Target) Argv(kind Kind) []string {
	if kind == Test && t.DefaultPath != "" {
		return append(slices.Clone(t.Commands[kind]), t.DefaultPath)
	}
	return t.Commands[kind]
}

// Scope returns the targets to test for a path in the project at root, each
// with its test command narrowed to it. For the root, that is all of them.
func (c *Config) Scope(root, path string) ([]Target, error) {
	// What follows "::" selects a test inside the file, and is no part of the path.
	file, test, _ := strings.Cut(path, "::")
	if strings.ContainsFunc(path, unicode.IsControl) {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "path must name a file or a folder, without control characters")
	}
	abs := filepath.Clean(file)
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(root, abs)
	}
	resolved := roots.Real(abs)
	if !roots.Within(root, resolved) {
		return nil, sdk.Errorf(sdk.CodePathNotAllowed,
			"path %s leaves %s; give it from there, and name a worktree with working_dir", clip.Line(path, 500), root)
	}
	if !roots.Within(root, abs) {
		abs = resolved // it came through a link to the root
	}
	if abs == root && test == "" {
		return c.With(Test), nil
	}

	t, err := c.owner(root, abs)
	if err != nil {
		return nil, err
	}
	pick := selection{dir: filepath.Join(root, t.Dir), test: test, dotted: strings.HasPrefix(file, "./")}
	pick.path, _ = filepath.Rel(pick.dir, abs)
	t.Commands, t.DefaultPath, t.Narrowed = map[Kind][]string{Test: pick.command(t)}, "", true
	return []Target{t}, nil
}

// owner returns the target with the longest prefix that holds abs. Of two with
// the same prefix, it is the first that has tests.
func (c *Config) owner(root, abs string) (Target, error) {
	var best Target
	longest := 0
	for _, t := range c.Targets {
		dir := filepath.Join(root, t.Prefix)
		if roots.Within(dir, abs) && (len(dir) > longest || len(dir) == longest && best.Commands[Test] == nil) {
			best, longest = t, len(dir)
		}
	}
	path, tested := clip.Line(strings.TrimPrefix(abs, root+"/"), 500), Describe(c.With(Test))
	switch {
	case longest == 0:
		return best, sdk.Errorf(CodeNoTarget, "no target owns %s. The targets with tests are: %s", path, tested)
	case best.Commands[Test] == nil:
		return best, sdk.Errorf(CodeNoTarget,
			"%s belongs to the target %s, which has no test command. The targets with tests are: %s", path, best.Name,
			tested)
	}
	return best, nil
}
