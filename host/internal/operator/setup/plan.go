// Package setup gives a client lds in place of its own tools, and takes that back.
//
// It keeps a record of each change that it has made. A plan starts by taking the recorded changes back, so running
// it twice, or with other flags, leaves only the restrictions of the first time.
//
// Those are --read-only, --strict, --root, --plugins, --tools, --exclude-tools, --hide and --protect.
package setup

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/operator/clients"
	"github.com/lds/lds/host/internal/operator/settings"
	"github.com/lds/lds/internal/clientfiles"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Target is one client, in one project or for the user.
type Target struct {
	Client clients.Client
	// Root is the project's folder, or empty for all of the user's projects.
	Root string
	// StateDir is where the record is kept.
	StateDir string
}

// A record holds what setup has done to each file, by its path.
type record map[string]fileRecord

type fileRecord struct {
	// Created is the topmost path that did not exist before: the file, or a folder above it. It may be empty.
	Created string            `json:"created,omitempty"`
	Changes []settings.Change `json:"changes"`
	Layout  *settings.Layout  `json:"layout,omitempty"`
}

// A Plan is what would change.
type Plan struct {
	Files []FileChange
	// Notes are what the user should know beside the changes.
	Notes []string

	store         store.File[record]
	before, after record
}

// A FileChange is the text of a file now, and as it would be.
type FileChange struct {
	Path, Before, After string
	// remove, if set, means that the file goes, and the folders above it up to this path if they are empty.
	remove string
}

func (t Target) scopes() []clients.Scope {
	if t.Root == "" {
		return []clients.Scope{{}}
	}
	return clients.ProjectScopes(t.Root)
}

func (t Target) store() store.File[record] {
	name := t.Client.Name + "-" + store.Key(t.scopes()[0].Dir) + ".json"
	return store.File[record]{Path: filepath.Join(t.StateDir, "setup", name), Version: 1}
}

// IsSetUp reports whether there is something to take back.
func (t Target) IsSetUp() bool {
	done, err := t.store().Read()
	return err != nil || len(done) > 0
}

// HasEdited reports whether the setup has changed the file at path.
func (t Target) HasEdited(path string) bool {
	done, _ := t.store().Read() // a record that cannot be read lists no file
	_, edited := withCopies(done, t.scopes())[path]
	return edited
}

// EarlierArgs returns the arguments with which the client launches lds now. A --root counts only if this setup wrote
// the entry, since another file may have come with the project.
func (t Target) EarlierArgs() []string {
	status := t.Client.Status(clients.ScopeOf(t.Root))
	if t.HasEdited(status.ListedIn) {
		return status.Args
	}
	return slices.DeleteFunc(status.Args, func(arg string) bool { return strings.HasPrefix(arg, "--root") })
}

// PlanSetup returns the changes that make the client launch lds as entry says, in place of its own tools.
// A project's settings go into each of its checkouts.
func (t Target) PlanSetup(ctx context.Context, entry clients.Entry) (*Plan, error) {
	wanted := map[string][]settings.Edit{}
	var inProject []string
	for i, scope := range t.scopes() {
		for _, f := range t.Client.Setup(scope, entry) {
			wanted[f.Path] = append(wanted[f.Path], f.Edits...)
			if i == 0 && !scope.IsUser() && roots.Within(scope.Dir, f.Path) && !slices.Contains(inProject, f.Path) {
				inProject = append(inProject, f.Path)
			}
		}
	}
	exclude, notes := keepOutOfGit(ctx, inProject)
	if exclude.Edits != nil {
		wanted[exclude.Path] = exclude.Edits
	}
	plan, err := t.plan(wanted)
	if err == nil {
		plan.Notes = append(plan.Notes, notes...)
	}
	return plan, err
}

// PlanUndo returns the changes that take back all that setup has done.
func (t Target) PlanUndo() (*Plan, error) { return t.plan(nil) }

func (t Target) plan(wanted map[string][]settings.Edit) (*Plan, error) {
	p := &Plan{store: t.store(), after: record{}}
	var err error
	if p.before, err = p.store.Read(); err != nil {
		return nil, err
	}
	p.before = withCopies(p.before, t.scopes())
	paths := slices.Concat(slices.Collect(maps.Keys(p.before)), slices.Collect(maps.Keys(wanted)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if err := p.planFile(path, wanted[path]); err != nil {
			return nil, fmt.Errorf("nothing was changed, since %s cannot be edited: %w", path, err)
		}
	}
	return p, nil
}

// withCopies adds the settings that a worktree made after the setup has copied from the main checkout.
func withCopies(done record, scopes []clients.Scope) record {
	all := record{}
	for _, scope := range scopes[1:] {
		for _, name := range clientfiles.Paths {
			file, ok := done[filepath.Join(scopes[0].Dir, name)]
			if !ok {
				continue
			}
			if file.Created != "" {
				file.Created = scope.Dir + strings.TrimPrefix(file.Created, scopes[0].Dir)
			}
			all[filepath.Join(scope.Dir, name)] = file
		}
	}
	maps.Copy(all, done)
	return all
}

func (p *Plan) planFile(path string, edits []settings.Edit) error {
	before, exists, err := settings.Read(path)
	if err != nil || !exists && edits == nil {
		return err
	}
	done := p.before[path]
	undone, kept, err := settings.Undo(path, before, done.Changes)
	if err != nil {
		return err
	}
	isRenewed := keepsEntry(done.Changes, edits)
	if !isRenewed {
		if undone, kept, err = removeEntry(path, undone, done.Changes, kept); err != nil {
			return err
		}
	}
	undone = done.Layout.Restore(undone)
	after, changes, err := settings.Apply(path, undone, edits)
	if err != nil {
		return err
	}
	if isRenewed {
		changes = inheritEntry(done.Changes, changes)
	}
	if !exists {
		done.Created = topmostMissing(path)
	}
	if changes != nil {
		layout := settings.LayoutOf(path, undone, after, changes)
		p.after[path] = fileRecord{Created: done.Created, Changes: changes, Layout: layout}
	}

	change := FileChange{Path: path, Before: before, After: after}
	switch {
	case edits != nil && settings.Same(path, before, after):
		return nil // the client may have laid the file out anew
	case edits == nil && done.Created != "" && settings.IsBlank(after):
		change.After = ""
		change.remove = done.Created
	case edits == nil:
		p.noteKept(path, kept)
	}
	if change.After != before || change.remove != "" {
		p.Files = append(p.Files, change)
	}
	return nil
}

func (p *Plan) noteKept(path string, kept []settings.Change) {
	for _, change := range kept {
		what := path
		if len(change.Key) > 0 {
			what = strings.Join(change.Key, ".") + " in " + path
		}
		p.Notes = append(p.Notes, what+" has been changed since the setup, so it stays.")
	}
}

func topmostMissing(path string) string {
	for {
		if _, err := os.Lstat(filepath.Dir(path)); err == nil {
			return path
		}
		path = filepath.Dir(path)
	}
}
