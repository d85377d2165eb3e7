// Package seen remembers each file as an agent last read or wrote it, so that
// write_file can tell when it would replace a change that the agent has not seen.
//
// For a file that the agent has never read, that is any change by someone else since the agent began.
package seen

import (
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A Version tells one content of a file from another: by its Sum or, for a file
// that is too large to read for that, by the time at which it was Modified.
type Version struct {
	Sum            history.Sum
	Size, Modified int64
}

func (v Version) is(ctx context.Context, state history.State) bool {
	seen := history.State{Kind: history.File, Mode: state.Mode, Sum: v.Sum, Size: v.Size, Modified: v.Modified}
	seen.Unread = v.Sum == history.Sum{}
	return seen.Equal(ctx, state)
}

// Unseen says what the agent has not seen of the file at path, which is as now, in
// words that follow the file's name. It returns "" if all changes are the agent's
// own: those since it last saw the file or, if it never did, since it began.
func Unseen(ctx context.Context, s *sdk.Session, path string, now history.State) string {
	isKnown := func(path string, state history.State) bool {
		if state.Kind != history.File {
			return true
		}
		if version, ok := lookUp(s, path); ok {
			return version.is(ctx, state)
		}
		return s.OwnerStarted.IsZero() || state.Modified != 0 &&
			(state.Modified < s.OwnerStarted.UnixNano() || isAsCheckedOut(ctx, s, path, state))
	}
	if isKnown(path, now) {
		return ""
	}
	view := history.NewView(ctx, s, path)
	defer view.Close()
	view.WithRunning(func() []*history.Step { return record.Running(ctx, s) })
	if view.OnlyChangedBy(s.Owner, path, now, false, isKnown) {
		return ""
	}
	if _, ok := lookUp(s, path); ok {
		return "has changed since you read it"
	}
	return "was changed by someone else while you were working, and you have not read it"
}

// isAsCheckedOut reports whether the file is as git wrote it in a worktree that
// is younger than the agent. Every file there is, though nobody has changed it.
func isAsCheckedOut(ctx context.Context, s *sdk.Session, path string, state history.State) bool {
	checkout, ok := roots.FindCheckout(path)
	if !ok || !checkout.Linked() {
		return false
	}
	// Git's index has the time of each file as git left it.
	query := git.Plumbing(checkout.Path, "ls-files", "--debug", "--", ":(literal)"+path)
	listed, _ := git.Output(ctx, s, query, 16<<10)
	return strings.Contains(listed, fmt.Sprintf("mtime: %d:", state.Modified/1e9)) &&
		strings.Contains(listed, fmt.Sprintf("size: %d\t", state.Size))
}
