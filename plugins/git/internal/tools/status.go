package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var statusTool = sdk.Tool{
	Name:        "git_status",
	Description: "Show the branch, and the staged, unstaged and untracked files.",
	Effect:      sdk.Read,
	Lean:        true,
	Core:        true,
	More:        "For one folder's changes, use git_diff with path and stat.",
	Handler:     reading(status),
}

type statusResult struct {
	Branch    *string      `json:"branch"`
	HeadSHA   *string      `json:"head_sha"`
	Staged    []git.Change `json:"staged"`
	Unstaged  []git.Change `json:"unstaged"`
	Untracked []string     `json:"untracked"`
	Clean     bool         `json:"clean"`
	Merging   bool         `json:"merging,omitempty"`
	// Operation is the one that has stopped partway, such as a rebase.
	Operation git.Operation     `json:"operation,omitempty"`
	StartedBy workspace.Starter `json:"operation_started_by,omitempty"`
	// UnbornBranch is the branch that the first commit will start.
	UnbornBranch string `json:"unborn_branch,omitempty"`
	// Adoptable are worktrees of agents that have stopped, for an agent that has none.
	Adoptable []string `json:"adoptable_worktrees,omitempty"`
	Hint      string   `json:"hint,omitempty"`

	status *git.Status
}

func status(ctx context.Context, w *workspace.Workspace, _ where) (*statusResult, error) {
	// The rest is found while git runs.
	result := &statusResult{}
	var others sync.WaitGroup
	others.Go(func() {
		open := w.InProgress(ctx)
		result.Merging, result.Operation, result.StartedBy = open.Operation == git.Merge, open.Operation, open.StartedBy
		result.Adoptable = adoptable(w)
		if len(result.Adoptable) > 0 {
			result.Hint = withOfferedTools(w.Session, adoptHint)
		}
	})
	st, err := w.StatusWithLines(ctx)
	others.Wait()
	if err != nil {
		return nil, err
	}
	result.status, result.Branch, result.HeadSHA = st, nullable(st.Branch), nullable(st.Head)
	result.Staged, result.Unstaged, result.Untracked = st.Staged, st.Unstaged, append(st.Untracked, st.Nested...)
	result.Clean = st.Clean()
	if st.Head == "" {
		result.Branch, result.UnbornBranch = nil, st.Branch
	}
	return result, nil
}

// PlainText is shaped like git status -sb.
func (r *statusResult) PlainText() string {
	var text strings.Builder
	text.WriteString("## " + branchLine(r.status) + "\n")
	switch r.StartedBy {
	case "":
	case workspace.Caller:
		fmt.Fprintf(&text, "## your %s is in progress: continue or abort it\n", r.Operation)
	default:
		fmt.Fprintf(&text, "## %s in progress, begun by %s: git writes here are refused\n", r.Operation, r.StartedBy)
	}
	for _, line := range r.status.Lines {
		text.WriteString(line.Letters + " ")
		if line.OldPath != "" {
			text.WriteString(quotePath(line.OldPath) + " -> ")
		}
		text.WriteString(quotePath(line.Path) + "\n")
	}
	return text.String() + listLine("## "+adoptHint, r.Adoptable)
}

func branchLine(st *git.Status) string {
	switch {
	case st.Head == "":
		return "No commits yet on " + st.Branch
	case st.Upstream == "":
		return cmp.Or(st.Branch, "HEAD at "+git.Short(st.Head))
	}
	line := st.Branch + "..." + st.Upstream
	if counts := aheadAndBehind(st.Ahead, st.Behind); counts != "" {
		line += " [" + counts + "]"
	}
	return line
}
