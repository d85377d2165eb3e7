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

// KeepSubmoduleCommits gives the submodules of main the commits that the commit
// landed points them at, where only those of the worktree from have them. Otherwise no
// other checkout could get those commits, and they would go with the worktree.
func KeepSubmoduleCommits(ctx context.Context, landed string, from, main *git.Repo) (notes []string) {
	if !from.Exists(".gitmodules") {
		return nil
	}
	links, err := from.SubmodulesOf(ctx, landed)
	if err != nil {
		return []string{"The submodules could not be read: " + err.Error()}
	}
	for _, link := range links {
		theirs, ours := from.RepoAt(link.Path), main.RepoAt(link.Path)
		if theirs == nil || ours == nil {
			continue
		}
		if has, _ := ours.HasCommits(ctx, link.SHA); has {
			continue
		}
		if has, _ := theirs.HasCommits(ctx, link.SHA); !has {
			continue // other work in the batch has moved it
		}
		if err := ours.FetchCommit(ctx, theirs, link.SHA); err != nil {
			notes = append(notes, fmt.Sprintf("The submodule %s lacks the commit %s, which the user must fetch there: %v",
				ours.Path, git.Short(link.SHA), err))
			continue
		}
		notes = append(notes, fmt.Sprintf("The commit %s was copied to the submodule %s. The user must run "+
			"git submodule update, and push that commit if its remote lacks it.", git.Short(link.SHA), ours.Path))
		notes = append(notes, KeepSubmoduleCommits(ctx, link.SHA, theirs, ours)...)
	}
	return notes
}

func checkOut(ctx context.Context, checkout *git.Repo, link git.Gitlink, copies []*git.Repo) (*git.Repo, error) {
	if clone := checkout.RepoAt(link.Path); clone != nil && clone.ResetHard(ctx, link.SHA) == nil {
		return clone, clone.RemoveUntrackedBut(ctx, nil)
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
