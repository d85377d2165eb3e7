package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var statusTool = sdk.Tool{
	Name:        "git_status",
	Description: "Show the branch, and the staged, unstaged and untracked files.",
	Effect:      sdk.Read,
	Lean:        true,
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
}

func status(ctx context.Context, w *workspace.Workspace, _ where) (*statusResult, error) {
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	open := w.InProgress(ctx)
	result := &statusResult{
		Branch: nullable(st.Branch), HeadSHA: nullable(st.Head),
		Staged: st.Staged, Unstaged: st.Unstaged, Untracked: append(st.Untracked, st.Nested...),
		Clean: st.Clean(), Merging: open.Operation == git.Merge, Operation: open.Operation, StartedBy: open.StartedBy,
	}
	if st.Head == "" {
		result.Branch, result.UnbornBranch = nil, st.Branch
	}
	return result, nil
}
