package landing

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// concerns says why a member's work, which is joined, needs a person's yes. It is empty if it does not.
func (b *batch) concerns(ctx context.Context, m *member) (concerns []string, _ error) {
	if m.Review {
		concerns = append(concerns, "All work is reviewed before it lands.")
	}
	if m.checks.Definition != b.checks.Definition {
		concerns = append(concerns,
			"It changes the checks from ["+oneLine(b.checks.Definition)+"] to ["+oneLine(m.checks.Definition)+"].")
	}
	protected, err := Protected(ctx, b.root.Session, b.source.Repo, m.paths)
	if len(protected) > 0 {
		concerns = append(concerns, "It changes protected files: "+strings.Join(protected, ", ")+".")
	}
	return concerns, err
}

func oneLine(definition string) string {
	return strings.ReplaceAll(strings.TrimSpace(definition), "\n", "; ")
}

// Protected returns those of the relative paths that the agent may not change in a checkout.
func Protected(ctx context.Context, s *sdk.Session, checkout *git.Repo, paths []string) ([]string, error) {
	if s.Mode == sdk.Yolo {
		return nil, nil
	}
	protection, err := files.NewScope(ctx, s).Protection(checkout.Path)
	if err != nil {
		return nil, err
	}
	// A path that is no folder may be a link, which decides where a protected name leads.
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !protection.Guards(filepath.Join(checkout.Path, path), true)
	}), nil
}
