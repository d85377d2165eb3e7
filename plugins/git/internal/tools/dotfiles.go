package tools

import (
	"cmp"
	"strings"
)

// A dotfileGuard keeps new dotfiles, which often hold secrets or local state,
// out of a commit, and points out changes to those that are tracked.
type dotfileGuard struct {
	off      bool
	Warnings []dotfileWarning `json:"dotfile_warnings"`
	Skipped  []string         `json:"dotfile_skipped"`
	Hint     string           `json:"dotfile_hint,omitempty"`
}

type dotfileWarning struct {
	Path        string `json:"path"`
	Tracked     bool   `json:"tracked"`
	InGitignore bool   `json:"in_gitignore"`
	Hint        string `json:"hint,omitempty"`
}

const forceDotHint = "left out as a new dotfile; pass force_dot to commit it"

// guards reports whether path has a part that begins with a dot, other than
// those that any project commits.
func (g *dotfileGuard) guards(path string) bool {
	for part := range strings.SplitSeq(path, "/") {
		switch part {
		case ".", ".gitignore", ".gitattributes", ".gitkeep", ".editorconfig", ".github":
		default:
			if strings.HasPrefix(part, ".") {
				return !g.off
			}
		}
	}
	return false
}

// admit returns the untracked files that may be committed, and records the others.
func (g *dotfileGuard) admit(untracked []string) (admitted []string) {
	for _, path := range untracked {
		if !g.guards(path) {
			admitted = append(admitted, path)
			continue
		}
		g.Warnings = append(g.Warnings, dotfileWarning{Path: path, Hint: forceDotHint})
		g.Skipped = append(g.Skipped, path)
		g.Hint = "dotfile_skipped lists new dotfiles that were left out; force_dot commits those that are not ignored"
	}
	return admitted
}

// skipIgnored records a dotfile that the agent named, and that git ignores.
func (g *dotfileGuard) skipIgnored(path string) {
	g.Skipped = append(g.Skipped, path)
	g.Hint = cmp.Or(
		g.Hint,
		"dotfile_skipped lists files that git ignores; to commit one, take it out of .gitignore and pass force_dot",
	)
}

// notice records the dotfiles among tracked files that will be committed.
func (g *dotfileGuard) notice(tracked []string) {
	for _, path := range tracked {
		if g.guards(path) {
			g.Warnings = append(g.Warnings, dotfileWarning{Path: path, Tracked: true})
		}
	}
}
