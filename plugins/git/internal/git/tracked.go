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

// A TrackedFile is a file of the index.
type TrackedFile struct {
	Path, Object string
	Link         bool
}

// TrackedFiles lists the index.
func (r *Repo) TrackedFiles(ctx context.Context) ([]TrackedFile, error) {
	out, err := r.read(ctx, "ls-files", "--stage", "-z")
	var files []TrackedFile
	for _, record := range split(out, "\x00") {
		entry, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(entry); len(fields) == 3 && fields[0] != submoduleMode {
			files = append(files, TrackedFile{Path: name, Object: fields[1], Link: fields[0] == linkMode})
		}
	}
	return files, err
}

// SubmodulesOf lists the submodules of the commit sha.
func (r *Repo) SubmodulesOf(ctx context.Context, sha string) ([]Gitlink, error) {
	out, err := r.read(ctx, "ls-tree", "-r", "-d", "-z", sha)
	var links []Gitlink
	for _, record := range split(out, "\x00") {
		entry, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(entry); len(fields) == 3 && fields[0] == submoduleMode {
			links = append(links, Gitlink{Path: name, SHA: fields[2]})
		}
	}
	return links, err
}
