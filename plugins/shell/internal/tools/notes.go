package tools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/lds/lds/internal/runs/worktree"
)

var (
	// runsProjectCode matches commands that may import the project's packages.
	runsProjectCode = regexp.MustCompile(`\b(py)?test\b|\b(python[\d.]*|node|np[mx]|pnpm|yarn|vitest|jest)\b`)
	// installedProgram matches a relative path such as .venv/bin/pytest.
	installedProgram = regexp.MustCompile(`(?:^|[\s;&|(])((?:[\w.-]+/)+\.?bin/[\w.-]+)`)
	// installsPrograms matches commands that may make such a program themselves.
	installsPrograms = regexp.MustCompile(`\b(m venv|virtualenv|uv (venv|sync)|(npm|pnpm|yarn) (i|ci|install|add))\b`)
)

// forWorktree returns the variables that point a command in a linked worktree
// at that worktree's code, and notes on what the worktree lacks.
func forWorktree(dir, command string) (env, notes []string) {
	at, ok := worktree.Find(dir)
	if !ok {
		return nil, nil
	}
	env, warnings := at.Redirect("")
	if runsProjectCode.MatchString(command) {
		notes = warnings
	}
	if match := installedProgram.FindStringSubmatch(command); match != nil && !installsPrograms.MatchString(command) {
		if path, ok := at.Borrow(match[1]); ok {
			notes = append(notes, fmt.Sprintf("This worktree had no %s. The main checkout's is %s.", match[1], path))
		}
	}
	return env, notes
}

// leftoverJobsNote warns of a command that starts a job with & and then neither
// waits for it nor kills it. Unconfined or in a container, the job ends with its run.
func leftoverJobsNote(command string) []string {
	if !strings.Contains(strings.NewReplacer("&&", "", ">&", "", "&>", "").Replace(command), "&") {
		return nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil // bash reports the mistake
	}
	starts, ends := false, false
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			starts = starts || node.Background
		case *syntax.CallExpr:
			ends = ends || len(node.Args) > 0 && slices.Contains([]string{"wait", "kill", "trap"}, node.Args[0].Lit())
		}
		return true
	})
	if !starts || ends {
		return nil
	}
	return []string{
		"What & starts ends when the command does. To keep it running, leave & out and pass background or wait_for.",
	}
}
