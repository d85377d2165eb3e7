package confine

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lds/lds/host/internal/core/stamp"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// A survey is what a workspace held before a run. That of no workspace is empty.
type survey struct {
	top string
	// readOnly and hidden are the paths in top that need a rule.
	readOnly, hidden []string

	session    *sdk.Session
	protection *files.Protection
	began      time.Time
	folders    map[string]folder
	guarded    map[string]guarded
}

type folder struct {
	stamp   stamp.Stamp
	entries []fs.DirEntry
}

// guarded is how a protected entry was.
type guarded struct {
	info fs.FileInfo
	// target is set for a link, which no rule can hold in place.
	target string
}

func newSurvey(ctx context.Context, s *sdk.Session, top string) (*survey, error) {
	v := &survey{top: top, session: s, began: time.Now(), folders: map[string]folder{}, guarded: map[string]guarded{}}
	if top == "" {
		return v, nil
	}
	listed := make(chan struct{})
	go func() {
		defer close(listed)
		v.list(top)
	}()
	// To the file tools the workspace is then the root, whichever checkout it is.
	within := *s
	within.Root = top
	scope := files.NewScope(ctx, &within)
	protection, err := scope.Protection(top)
	if <-listed; err != nil {
		return nil, err
	}
	root, err := scope.Resolve("", files.Read)
	if err != nil {
		return nil, err
	}
	v.protection = protection
	v.readOnly = append(v.readOnly, protection.Paths()...) // those in .git too, in case that is granted
	v.classify(top, root)
	return v, nil
}

// list reads dir and the folders below it, but for .git and linked worktrees.
func (v *survey) list(dir string) {
	found := folder{stamp: stamp.Of(dir)}
	found.entries, _ = os.ReadDir(dir)
	for _, entry := range found.entries {
		if entry.Name() == ".git" && dir != v.top {
			if checkout, ok := roots.FindCheckout(dir); ok && checkout.Path == dir && checkout.Linked() {
				v.readOnly = append(v.readOnly, dir)
				v.guarded[dir] = guarded{}
				return
			}
		}
	}
	v.folders[dir] = found
	for _, entry := range found.entries {
		if entry.IsDir() && !isGit(entry) {
			v.list(dir + "/" + entry.Name())
		}
	}
}

func (v *survey) classify(dir string, root files.Path) {
	for _, entry := range v.folders[dir].entries {
		path := dir + "/" + entry.Name()
		hide, guard := !isLink(entry) && root.Hides(path), v.guards(path, entry)
		if guard {
			info, _ := entry.Info()
			target, _ := os.Readlink(path)
			v.guarded[path] = guarded{info, target}
		}
		switch {
		case hide:
			v.hidden = append(v.hidden, path)
			if !guard {
				v.guarded[path] = guarded{}
			}
		case guard && !isLink(entry):
			v.readOnly = append(v.readOnly, path)
		}
		if entry.IsDir() && !hide {
			v.classify(path, root)
		}
	}
}

// guards reports whether confined code may neither change nor make the entry at path.
func (v *survey) guards(path string, entry fs.DirEntry) bool {
	switch {
	case isGit(entry), roots.Reserved(v.session, path):
		return true
	case strings.HasPrefix(entry.Name(), "lds-plugin-") && filepath.Dir(path) == filepath.Dir(v.session.HostPath):
		return true
	case strings.Contains(path[len(v.top):], "/node_modules/"):
		return false // packages ship editor settings, and are replaced as a whole
	}
	return v.protection.Guards(path, isLink(entry))
}

func isGit(entry fs.DirEntry) bool  { return strings.EqualFold(entry.Name(), ".git") }
func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }
