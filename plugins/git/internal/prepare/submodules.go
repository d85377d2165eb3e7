package prepare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lds/lds/plugins/git/internal/git"
)

// Submodules checks out the submodules of a checkout that has no work in them,
// and theirs in turn. Each is cloned from the first of sources that has its commit.
func Submodules(ctx context.Context, checkout *git.Repo, sources ...*git.Repo) (notes []string) {
	if !checkout.Exists(".gitmodules") {
		return nil
	}
	tracked, err := checkout.Tracked(ctx)
	if err != nil {
		return []string{"The submodules are not checked out: " + err.Error()}
	}
	for _, link := range tracked.Submodules {
		var copies []*git.Repo
		for _, source := range sources {
			if local := source.RepoAt(link.Path); local != nil {
				copies = append(copies, local)
			}
		}
		clone, err := checkOut(ctx, checkout, link, copies)
		if err != nil {
			notes = append(notes, fmt.Sprintf("The submodule %s is not checked out: %v.", link.Path, err))
			continue
		}
		notes = append(notes, Submodules(ctx, clone, copies...)...)
	}
	return notes
}

func checkOut(ctx context.Context, checkout *git.Repo, link git.Gitlink, copies []*git.Repo) (*git.Repo, error) {
	if clone := checkout.RepoAt(link.Path); clone != nil && clone.ResetClean(ctx, link.SHA) == nil {
		return clone, nil
	}
	dir := filepath.Join(checkout.Path, link.Path)
	if err := makeEmpty(dir); err != nil {
		return nil, err
	}
	if len(copies) == 0 {
		return nil, errors.New("the main checkout has no copy of it; the user can run git submodule update --init there")
	}
	for _, local := range copies {
		if has, _ := local.HasCommits(ctx, link.SHA); !has {
			continue
		}
		clone, err := checkout.CloneSubmodule(ctx, link, local)
		if err != nil {
			return nil, errors.Join(err, makeEmpty(dir))
		}
		return clone, nil
	}
	return nil, fmt.Errorf(
		"the main checkout's copy lacks the commit %s; the user can fetch it there",
		git.Short(link.SHA),
	)
}

func makeEmpty(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}
