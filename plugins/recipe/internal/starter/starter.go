// Package starter writes a project's first .safe-dev.toml.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

const usage = `Usage: lds init

Write a starter .safe-dev.toml for a Go, npm, pnpm, Cargo or Python project, in
its root, or here if it has none yet. Its commands become the tools run_tests,
run_lint, run_format and run_setup. An existing file is never replaced.
`

const heading = `# The commands behind the tools run_setup, run_format, run_lint and run_tests.
# Each is a list of words, run without a shell. setup also runs in each new
# worktree, and run_tests adds the path that it is given.

timeout_seconds = 300
`

// Command returns `lds init`.
func Command() sdk.Command {
	return sdk.Command{Name: "init", Summary: "Write a starter .safe-dev.toml, for run_tests and run_lint", Run: run}
}

func run(_ context.Context, in *sdk.Invocation) error {
	if len(in.Args) == 1 && (in.Args[0] == "--help" || in.Args[0] == "-h") {
		fmt.Fprint(in.Stdout, usage)
		return nil
	}
	if len(in.Args) > 0 {
		fmt.Fprint(in.Stderr, usage)
		return sdk.ExitStatus(2)
	}
	// The file counts only in the root. Where there is none yet, it makes one.
	dir := cmp.Or(in.Session.Root, roots.Abs("", "."))
	path := filepath.Join(dir, targets.FileName)
	exists := fmt.Errorf("%s already exists, and is left as it is", path)
	if _, err := os.Lstat(path); err == nil {
		return exists
	}
	found := detect(dir)
	if len(found) == 0 {
		return fmt.Errorf("found no Go, npm, Cargo or Python project in %s or the folders just below it. "+
			`Write %s by hand, with lines such as test = ["make", "test"]`, dir, targets.FileName)
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return exists
	}
	if err != nil {
		return err
	}
	text := render(found)
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Fprintf(in.Stdout, "wrote %s:\n\n%s\nCheck the commands, then try: lds call run_tests\n", path, text)
	return nil
}

func render(projects []project) string {
	var text strings.Builder
	text.WriteString(heading)
	for _, p := range projects {
		text.WriteString("\n")
		if len(projects) > 1 || p.dir != "." {
			fmt.Fprintf(&text, "[[targets]]\nname = %q\n", strings.TrimPrefix(p.dir+"-", ".-")+p.language)
		}
		if p.dir != "." {
			fmt.Fprintf(&text, "path_prefix = %[1]q\ncwd = %[1]q\n", p.dir)
		}
		text.WriteString(p.commands)
	}
	return text.String()
}
