// Package gitstep makes what a run did to git a part of its undo step.
//
// The plugin that lends a run its git folder, and the one that records the run,
// meet in a folder that is named after the run. The lender leaves a [Change]
// there. The recorder leaves each .git that the run has made.
package gitstep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Change is what a run did to the git of one checkout.
type Change struct {
	// Checkout is the top folder.
	Checkout string `json:"checkout"`
	// Refs may have HEAD, whose values are ids, or "ref: " and a name.
	Refs  []Ref    `json:"refs,omitempty"`
	Index []Staged `json:"index,omitempty"`
	Stash []Stash  `json:"stash,omitempty"`
	// Files say how far a merge, a rebase or a bisect has come, or are protected files that lds wrote for git.
	Files []File `json:"files,omitempty"`
}

// A Ref went from Old to New. An empty value means that there is no such ref.
type Ref struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// Staged is a path whose entries in the index went from Old to New. Each is "MODE ID STAGE".
type Staged struct {
	Path []byte   `json:"path"`
	Old  []string `json:"old,omitempty"`
	New  []string `json:"new,omitempty"`
}

// A Stash is an entry of the stash that was added or Dropped.
type Stash struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Dropped bool   `json:"dropped,omitempty"`
}

// A File at an absolute path went from Old to New. Nil means that there is no such file.
type File struct {
	Path string   `json:"path"`
	Old  *Content `json:"old,omitempty"`
	New  *Content `json:"new,omitempty"`
}

// Content is that of a File. The time tells one operation of git's from another.
type Content struct {
	Data     []byte      `json:"data"`
	Mode     os.FileMode `json:"mode"`
	Modified time.Time   `json:"modified"`
}

// ReadContent returns the Content of a regular file, or nil.
func ReadContent(path string) *Content {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	return &Content{Data: data, Mode: info.Mode(), Modified: info.ModTime()}
}

func (c *Content) equal(other *Content) bool {
	return c == other || c != nil && other != nil && bytes.Equal(c.Data, other.Data)
}

// IsEmpty reports whether nothing has changed.
func (c Change) IsEmpty() bool { return len(c.Refs)+len(c.Index)+len(c.Stash)+len(c.Files) == 0 }

// Join returns one Change for each checkout that changes, which are in the order of time, come to.
func Join(changes []Change) (joined []Change) {
	for _, next := range changes {
		i := slices.IndexFunc(joined, func(c Change) bool { return c.Checkout == next.Checkout })
		if i < 0 {
			i, joined = len(joined), append(joined, Change{Checkout: next.Checkout})
		}
		c := &joined[i]
		c.Refs = follow(c.Refs, next.Refs, func(r Ref) string { return r.Name }, func(first, last Ref) (Ref, bool) {
			return Ref{first.Name, first.Old, last.New}, first.Old != last.New
		})
		c.Index = follow(c.Index, next.Index, func(s Staged) string { return string(s.Path) },
			func(first, last Staged) (Staged, bool) {
				return Staged{first.Path, first.Old, last.New}, !slices.Equal(first.Old, last.New)
			})
		c.Stash = follow(c.Stash, next.Stash, func(s Stash) string { return s.ID }, func(first, last Stash) (Stash, bool) {
			return last, first.Dropped == last.Dropped
		})
		c.Files = follow(c.Files, next.Files, func(f File) string { return f.Path }, func(first, last File) (File, bool) {
			return File{first.Path, first.Old, last.New}, !first.Old.equal(last.New)
		})
	}
	return slices.DeleteFunc(joined, Change.IsEmpty)
}

// follow adds later to earlier. Where both have one key, join gives what remains, if anything does.
func follow[T any](earlier, later []T, key func(T) string, join func(first, last T) (T, bool)) (all []T) {
	byKey := make(map[string]T, len(later))
	for _, item := range later {
		byKey[key(item)] = item
	}
	for _, item := range earlier {
		last, remains := byKey[key(item)]
		if !remains {
			all = append(all, item)
			continue
		}
		delete(byKey, key(item))
		if item, remains = join(item, last); remains {
			all = append(all, item)
		}
	}
	for _, item := range later {
		if _, isNew := byKey[key(item)]; isNew {
			all = append(all, item)
		}
	}
	return all
}

// A Loan is the folder in which the two plugins meet. It exists only for a run that was lent a git folder.
type Loan string

// Loans returns the folder that holds every Loan.
func Loans(stateDir string) string { return filepath.Join(stateDir, "git", "loans") }

// LoanOf returns the Loan of the run with that id.
func LoanOf(stateDir, runID string) Loan {
	return Loan(filepath.Join(Loans(stateDir), cmp.Or(runID, "none")))
}

func (l Loan) changesPath() string { return filepath.Join(string(l), "changes1") }

// Note adds a change to those of the run.
func (l Loan) Note(c Change) error {
	if c.IsEmpty() {
		return nil
	}
	file, err := os.OpenFile(l.changesPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(c), file.Close())
}

// Changes returns what the run has done to git so far.
func (l Loan) Changes() []Change {
	data, _ := os.ReadFile(l.changesPath()) // most runs do nothing to git
	var changes []Change
	for line := range bytes.Lines(data) {
		var c Change
		if json.Unmarshal(line, &c) == nil {
			changes = append(changes, c)
		}
	}
	return Join(changes)
}

// Close removes the folder, unless it holds a repository that nobody has dealt with.
func (l Loan) Close() {
	_ = os.Remove(l.changesPath())
	_ = os.Remove(string(l))
}

// A Made is a .git, a folder or a file, that a run has made.
type Made struct {
	// Path is where it was.
	Path string
	// Folder holds it, under the name [MadeName].
	Folder string
}

// MadeName is the name of a .git in the Folder of its [Made].
const MadeName = "git"

// Receive returns the folder to which the .git at path must be moved. It fails if the run has no loan.
func (l Loan) Receive(path string) (folder string, err error) {
	if folder, err = os.MkdirTemp(string(l), "made-"); err != nil {
		return "", err
	}
	return folder, os.WriteFile(filepath.Join(folder, "path"), []byte(path), 0o600)
}

// Made returns what was received, the outermost first.
func (l Loan) Made() (all []Made) {
	entries, _ := os.ReadDir(string(l))
	for _, entry := range entries {
		folder := filepath.Join(string(l), entry.Name())
		if path, err := os.ReadFile(filepath.Join(folder, "path")); err == nil {
			all = append(all, Made{Path: string(path), Folder: folder})
		}
	}
	slices.SortFunc(all, func(a, b Made) int { return len(a.Path) - len(b.Path) })
	return all
}
