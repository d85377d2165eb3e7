package tools

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/git/internal/git"
)

// print writes the report for a person: a paragraph for each checkout, and one for the queue.
func (r *agentsReport) print(out io.Writer) error {
	var text strings.Builder
	// Agents choose the names of files and branches, which must not control the terminal.
	line := func(format string, args ...any) { text.WriteString(terminal.Line(fmt.Sprintf(format, args...)) + "\n") }
	files := func(label string, paths []string) {
		if len(paths) > 0 {
			line("  %s: %s", label, git.FirstFew(paths, 5))
		}
	}
	for _, e := range r.Worktrees {
		line("%s [%s]", e.Path, branchLabel(e.Branch))
		line("  owner: %s", e.ownerLabel())
		files("committed", e.Committed)
		files("uncommitted", e.Uncommitted)
		for _, o := range e.Overlaps {
			files("conflicts with "+branchLabel(o.Branch), o.Conflicts)
			files("overlaps with "+branchLabel(o.Branch), git.Without(o.Files, o.Conflicts))
		}
		for _, problem := range e.Problems {
			line("  problem: %s", problem)
		}
		line("")
	}
	if len(r.Queue) == 0 {
		line("The queue to land is empty.")
	} else {
		line("The queue to land:")
	}
	for i, entry := range r.Queue {
		line("  %d. %s onto %s, by %s, for %s",
			i+1, entry.Branch, entry.Into, entry.Owner, time.Since(entry.Since).Round(time.Second))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (e *agentEntry) ownerLabel() string {
	switch {
	case e.Main:
		return "none, since all share the main checkout"
	case e.Owner == nil:
		return "none"
	case e.Running:
		return *e.Owner + ", running"
	}
	return *e.Owner + ", stopped"
}
