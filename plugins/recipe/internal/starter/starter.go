// Package starter writes a project's first .safe-dev.toml.
//
// It fits the test command to a landing:
//
//   - A runner that watches files gets the option that ends it.
//   - Tests that import a package's build, or generated Go that git ignores, get a build first, if CI does that.
//   - For tests that need Postgres, each run starts and migrates a new one, unless one answers. That takes initdb,
//     a user who is not root, the database's name in a committed env file or Makefile, and Alembic or *.up.sql
//     files.
//   - Tests that need another server in CI, or Playwright's browsers that the user lacks, are left out.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

const usage = `Usage: lds init

Write a starter .safe-dev.toml for a Go, JavaScript, Cargo or Python project, in
its root, or here if it has none yet. Its commands become the tools run_tests,
run_lint, run_format and run_setup. One that could not pass is written as a
comment, with the reason. An existing file is never replaced.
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
	fmt.Fprintf(in.Stdout, "wrote %s:\n\n%s\n%s", path, text, advice(targets.Load([]string{path})))
	return nil
}

// advice tells the user what keeps the commands from working, and what to do next.
func advice(config *targets.Config) string {
	var lines []string
	for _, t := range config.Targets {
		for _, argv := range t.Commands {
			if !strings.Contains(argv[0], "/") && !isInstalled(argv[0]) {
				lines = append(lines, argv[0]+" is not on your PATH. Install it, or the commands that use it will fail.\n")
			}
			if os.Geteuid() == 0 && strings.Contains(strings.Join(argv, " "), "initdb") {
				lines = append(lines, "Postgres does not start as root. Run lds as another user.\n")
			}
		}
	}
	slices.Sort(lines)
	text, tool := strings.Join(slices.Compact(lines), ""), "run_tests"
	if len(config.With(targets.Test)) == 0 {
		text += "No test command is switched on, so work will land untested. The comments above say why.\n"
		tool = "run_lint"
	}
	if len(config.With(targets.Test))+len(config.With(targets.Lint)) == 0 {
		return text
	}
	return text + "Check the commands, then try: lds call " + tool + "\n"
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
