package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/overlap"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

var overlapTool = sdk.Tool{
	Name: "git_overlap",
	Description: "List the files that this worktree and other checkouts have both changed, committed or not, " +
		"and which would conflict.",
	Effect:  sdk.Read,
	Handler: reading(listOverlaps),
}

type overlapResult struct {
	WorkingDir string `json:"working_dir"`
	// Compared counts the other checkouts. Overlaps has those that share a changed file.
	Compared int            `json:"compared"`
	Overlaps []overlapEntry `json:"overlaps"`
	Notes    []string       `json:"notes,omitempty"`
}

type overlapEntry struct {
	Path   string  `json:"path"`
	Branch *string `json:"branch"`
	overlap.Overlap
}

// PlainText returns each checkout that overlaps, with its files below it.
func (r *overlapResult) PlainText() string {
	var lines []string
	for _, entry := range r.Overlaps {
		lines = append(lines, fmt.Sprintf("%s [%s]", entry.Path, branchLabel(entry.Branch)))
		for _, file := range entry.Conflicts {
			lines = append(lines, "  conflict  "+file)
		}
		for _, file := range git.Without(entry.Files, entry.Conflicts) {
			lines = append(lines, "  merges    "+file)
		}
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("No overlap. Other checkouts compared: %d", r.Compared)}
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}

func branchLabel(branch *string) string { return *cmp.Or(branch, new("detached HEAD")) }

func listOverlaps(ctx context.Context, w *workspace.Workspace, _ where) (*overlapResult, error) {
	survey, err := overlap.New(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	defer survey.Close()
	ours, err := changesAt(ctx, w, survey, w.Checkout)
	if err != nil {
		return nil, err
	}
	result := &overlapResult{WorkingDir: w.Path}
	for _, other := range w.Checkouts() {
		if other == w.Checkout {
			continue
		}
		entry := overlapEntry{Path: other.Path, Branch: nullable(other.Branch())}
		theirs, err := changesAt(ctx, w, survey, other)
		if err == nil {
			entry.Overlap, err = survey.Compare(ctx, ours, theirs)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil: // as when it is being added or removed
			result.Notes = append(result.Notes, fmt.Sprintf("%s could not be compared: %v", other.Path, err))
			continue
		case len(entry.Files) > 0:
			result.Overlaps = append(result.Overlaps, entry)
		}
		result.Compared++
	}
	return result, nil
}

// changesAt reads the changes of a checkout. If its folder is gone, those are the commits of its branch.
func changesAt(
	ctx context.Context, w *workspace.Workspace, survey *overlap.Survey, checkout roots.Checkout,
) (*overlap.Changes, error) {
	st, err := statusAt(ctx, w, checkout.Path)
	if err == nil && st.Head == "" && checkout.Branch() != "" {
		st.Head, err = w.Tip(ctx, checkout.Branch())
	}
	if err != nil {
		return nil, err
	}
	return survey.Changes(ctx, w.At(checkout), st)
}
