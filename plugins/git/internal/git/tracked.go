package git

import (
	"context"
	"path"
	"strings"
)

// Tracked lists the entries of the index that git status does not tell all about.
type Tracked struct {
	// Submodules may or may not be checked out.
	Submodules []Gitlink
	// Unwatched are files that may differ from the index while status calls them clean:
	// those marked assume-unchanged or skip-worktree, and those with a filter other than LFS.
	Unwatched []string
}

// A Gitlink is a submodule as the index records it.
type Gitlink struct{ Path, SHA string }

// Tracked reads the index.
func (r *Repo) Tracked(ctx context.Context) (Tracked, error) {
	out, err := r.read(ctx, "ls-files", "--stage", "-v", "-z")
	var tracked Tracked
	hasAttributes := false
	for _, record := range split(out, "\x00") {
		entry, name, _ := strings.Cut(record, "\t")
		hasAttributes = hasAttributes || path.Base(name) == ".gitattributes"
		switch fields := strings.Fields(entry); {
		case len(fields) < 3:
		case fields[1] == submoduleMode:
			tracked.Submodules = append(tracked.Submodules, Gitlink{Path: name, SHA: fields[2]})
		case fields[0] != "H":
			tracked.Unwatched = append(tracked.Unwatched, name)
		}
	}
	if err != nil || !hasAttributes && modified(r.CommonDir+"/info/attributes").IsZero() {
		return tracked, err
	}
	out, err = r.read(ctx, "ls-files", "-z", "--", ".", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)")
	tracked.Unwatched = Union(tracked.Unwatched, split(out, "\x00"))
	return tracked, err
}
