package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
)

// noted is the part of a result that explains how a path was understood.
type noted struct {
	Note string `json:"note,omitempty"`
}

func (n noted) noteLine() string {
	if n.Note == "" {
		return ""
	}
	return "[" + n.Note + "]\n"
}

// A foundFile is an agent's path, in the repository that has charge of it.
type foundFile struct {
	fromTop, note string
	// repo is the checkout or one of its submodules, and path and sha are its own.
	repo      *git.Repo
	path, sha string
}

// findFile follows a path into submodules, as the commit sha has them or, if it is empty, as they are on disk.
func findFile(ctx context.Context, w *workspace.Workspace, sha, path string) (foundFile, error) {
	paths, note, err := w.Locate(ctx, sha, path)
	if err != nil {
		return foundFile{}, err
	}
	file := foundFile{fromTop: paths[0], note: note, repo: w.Repo, path: paths[0], sha: sha}
	for {
		inner := file.repo.SubmoduleAround(ctx, file.path)
		if inner == nil {
			return file, nil
		}
		if file.sha != "" {
			if file.sha, err = inner.CommitAt(ctx, file.sha); err != nil {
				return file, err
			}
		}
		file.repo, file.path = inner.Repo, inner.Within(file.path)
	}
}
