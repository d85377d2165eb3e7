package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/sdk"
)

const (
	savedPrefix = gitstep.SavedPrefix
	savedTime   = gitstep.SavedTime
	// exactNote ends the message of a saved commit whose changes went through no filter.
	exactNote = "The files that differ from the last parent are stored unfiltered."
)

// A SavedRef describes a ref under refs/lds/saved.
type SavedRef struct {
	Saved
	Time    time.Time `json:"time"`
	Summary string    `json:"summary"`
}

// SavedRefs lists the saved refs, oldest first.
func (r *Repo) SavedRefs(ctx context.Context) ([]SavedRef, error) {
	const format = "--format=%(refname)%00%(objectname)%00%(creatordate:unix)%00%(subject)"
	out, err := r.read(ctx, "for-each-ref", format, "--", savedPrefix)
	var refs []SavedRef
	for _, line := range split(out, "\n") {
		f := strings.Split(line, "\x00")
		if len(f) != 4 {
			continue
		}
		// An old commit may have been saved lately, so the name tells the age.
		name := strings.TrimPrefix(f[0], savedPrefix)
		when, unnamed := time.Parse(savedTime, name[:min(len(name), len(savedTime))])
		if unnamed != nil {
			seconds, _ := strconv.ParseInt(f[2], 10, 64)
			when = time.Unix(seconds, 0).UTC()
		}
		refs = append(refs, SavedRef{Saved: Saved{Ref: f[0], SHA: f[1]}, Time: when, Summary: f[3]})
	}
	slices.SortStableFunc(refs, func(a, b SavedRef) int { return a.Time.Compare(b.Time) })
	return refs, err
}

// SavedAs returns the newest saved ref of the commit sha, and makes one if there is none.
func (r *Repo) SavedAs(ctx context.Context, sha string) (*Saved, error) {
	out, err := r.read(ctx, "for-each-ref", "--points-at="+sha, "--format=%(refname)", "--", savedPrefix)
	if refs := split(out, "\n"); err == nil && len(refs) > 0 {
		return &Saved{Ref: refs[len(refs)-1], SHA: sha}, nil
	}
	return r.SaveCommit(ctx, sha)
}

// SavedSize returns the bytes on disk that the saved commits hold, and that no branch or tag needs.
func (r *Repo) SavedSize(ctx context.Context, saved ...Saved) (int64, error) {
	var tips strings.Builder
	for _, s := range saved {
		tips.WriteString(s.SHA + "\n")
	}
	args := []string{"rev-list", "--objects", "--disk-usage", "--stdin", "--not", "--branches", "--tags", "--remotes"}
	out, err := r.output(ctx, command{args: args, stdin: tips.String()})
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(out), 10, 64)
}

// Unsave deletes saved refs.
func (r *Repo) Unsave(ctx context.Context, saved ...Saved) error {
	var script strings.Builder
	for _, s := range saved {
		script.WriteString("delete " + s.Ref + " " + s.SHA + "\n")
	}
	_, err := r.run(ctx, command{args: []string{"update-ref", "--stdin"}, writes: true, stdin: script.String()})
	return err
}

// An ExactFile is one that a saved commit holds as it was on disk. It must come
// back through no filter.
type ExactFile struct {
	Path, Object string
	Executable   bool
}

// ExactFiles returns those that specs select in the commit c. Only a saved commit has any.
func (r *Repo) ExactFiles(ctx context.Context, c Commit, specs []Pathspec) ([]ExactFile, error) {
	if !strings.HasSuffix(c.Message, exactNote) {
		return nil, nil
	}
	c.Parents = c.Parents[max(len(c.Parents)-1, 0):]
	changes, err := r.Introduced(ctx, c)
	if err != nil {
		return nil, err
	}
	out, err := r.read(ctx, changes.args(specs, "--raw", "--no-abbrev", "-z")...)
	var files []ExactFile
	for pair := range slices.Chunk(split(out, "\x00"), 2) {
		f := strings.Fields(pair[0]) // two modes, two objects, a letter
		if len(f) == 5 && strings.HasPrefix(f[1], "100") {
			files = append(files, ExactFile{Path: pair[len(pair)-1], Object: f[3], Executable: f[1] == "100755"})
		}
	}
	return files, err
}

// Matches reports whether the working tree has the file as it was saved.
func (r *Repo) Matches(file ExactFile) bool {
	info := r.lstat(file.Path)
	return info != nil && info.Mode().IsRegular() && file.Executable == (info.Mode()&0o100 != 0) &&
		blobName(filepath.Join(r.Path, file.Path), len(file.Object)) == file.Object
}

// WriteExact puts the file in the working tree, in place of any that are in its way.
func (r *Repo) WriteExact(ctx context.Context, file ExactFile) error {
	if err := r.removeFiles(r.FilesAt([]string{file.Path})); err != nil {
		return err
	}
	top, err := os.OpenRoot(r.Path)
	if err != nil {
		return err
	}
	defer func() { _ = top.Close() }()
	if err := top.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
		return err
	}
	_ = top.Remove(file.Path) // an empty folder
	mode := os.FileMode(0o666)
	if file.Executable {
		mode = 0o777
	}
	target, err := top.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = r.run(ctx, command{args: []string{"cat-file", "blob", file.Object}, stream: target})
	if err := errors.Join(err, target.Close()); err != nil {
		return err
	}
	if !r.Matches(file) {
		return sdk.Errorf(sdk.CodeIO, "%s could not be written whole; the disk may be full", file.Path)
	}
	return nil
}
