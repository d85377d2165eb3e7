package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/change"
	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

type historyArgs struct {
	Path  string `json:"path,omitempty"`
	Limit int    `json:"limit" default:"100" min:"1"`
}

type historyEntry struct {
	ID        string `json:"id"`
	Path      string `json:"path"`
	Timestamp int64  `json:"timestamp"`
	// Size is that of the content before the change.
	Size   int64  `json:"size"`
	Tool   string `json:"tool"`
	Action string `json:"action"`
	To     string `json:"to,omitempty"`
	// More is set on the last entry if the limit left out older ones.
	More bool `json:"more,omitempty"`
}

func sandboxHistory() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_history",
		Description: "List file tools' changes to a path, or with none to the project, newest first.",
		Effect:      sdk.Read,
		Lean:        true,
		Handler:     sdk.Handle(listHistory),
	}
}

func listHistory(ctx context.Context, s *sdk.Session, in historyArgs) (entries []historyEntry, err error) {
	scope := files.NewScope(ctx, s)
	subjects, err := change.Subjects(scope, in.Path)
	if err != nil {
		return nil, err
	}
	shown := func(path string) string { return strings.TrimPrefix(path, s.Root+"/") }
	for step, err := range history.Open(s).Steps(ctx) {
		if err != nil {
			return nil, err
		}
		var subject string
		if i := slices.IndexFunc(subjects, step.Concerns); i >= 0 {
			subject = subjects[i]
		} else if in.Path == "" && step.Root == s.Root && step.Worktree != "" && mayChange(scope, step.Worktree) {
			subject = step.Worktree
		} else {
			continue
		}
		if len(entries) == in.Limit {
			entries[in.Limit-1].More = true
			break
		}
		op, size := step.Main(subject)
		entries = append(
			entries,
			historyEntry{
				ID:        step.ID,
				Path:      shown(op.Path),
				Timestamp: step.Time.Unix(),
				Size:      size,
				Tool:      step.Tool,
				Action:    op.Action(),
				To:        shown(op.To),
			},
		)
	}
	return entries, nil
}

func mayChange(scope *files.Scope, path string) bool {
	_, err := scope.Resolve(path, files.Write)
	return err == nil
}

type rollbackArgs struct {
	Path       string `json:"path"`
	SnapshotID string `json:"snapshot_id,omitempty" desc:"Default: the newest"`
}

type rollbackResult struct {
	Path               string `json:"path"`
	RestoredSnapshotID string `json:"restored_snapshot_id"`
	RestoredSize       int64  `json:"restored_size"`
	snapshot
}

func sandboxRollback() sdk.Tool {
	const name = "sandbox_rollback"
	return sdk.Tool{
		Name:        name,
		Description: "Put a file or folder back as it was before a write, edit, deletion or move. This too can be rolled back.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in rollbackArgs) (rollbackResult, error) {
			done, err := change.New(ctx, s, name).Rollback(in.Path, in.SnapshotID)
			return rollbackResult{in.Path, done.Restored, done.Size, undoneBy(done.ID)}, err
		}),
	}
}
