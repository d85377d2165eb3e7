package private

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/requests"
)

// notTrusted ends the arguments of a walk over the commits that only the agent vouches for.
var notTrusted = []string{"--not", "--exclude=refs/lds/*", "--all"}

var (
	// listChanges lists what each commit changes. -t adds the folders, and -c gives what a merge has and no parent has.
	listChanges = strings.Fields(
		`-c log.showRoot=true --no-replace-objects log --format=%H%x20%P --raw -t -c -z --no-abbrev
		--no-renames --no-show-signature --no-color --no-relative --no-ext-diff --no-notes --no-mailmap --stdin`,
	)
	// checkObjects fails if an object is missing.
	checkObjects = strings.Fields("rev-list --objects --quiet --missing=allow-promisor --stdin")
)

// These are modes, as git's raw diff has them.
const deletedMode, folderMode, linkMode = "000000", "040000", "120000"

// A guard knows which files confined programs cannot change. Through git they must not be able to either.
type guard struct {
	rules      files.Rules
	protection *files.Protection
	top        files.Path
	granted    []string
	// folders has the answers of coversFolder.
	folders map[string]bool
	// parents has the first parent of each commit that has been vetted.
	parents map[string]string
}

func (g *guard) parentOf(commit string) (parent string, known bool) {
	if g != nil {
		parent, known = g.parents[commit]
	}
	return parent, known
}

func (m *merge) loadGuard() error {
	if m.guard != nil {
		return nil
	}
	s := *m.w.Session
	if m.folder.Linked() {
		s.Root = m.folder.Path
	}
	scope := files.NewScope(m.ctx, &s)
	rules, err := scope.Rules(s.Root)
	if err != nil {
		return err
	}
	top, err := scope.Resolve("", files.Read)
	if err != nil {
		return err
	}
	m.guard = &guard{
		rules:      rules,
		protection: rules.Protection(),
		top:        top,
		granted:    requests.Granted(&s, requests.Protected),
		folders:    map[string]bool{},
		parents:    map[string]string{},
	}
	return nil
}

// isGuarded reports whether a path from the top of the checkout is protected or hidden. loadGuard comes first.
func (m *merge) isGuarded(path string, isLink bool) bool {
	path = filepath.Join(m.Path, path)
	g := m.guard
	isProtected := g.protection.Guards(path, isLink) || g.coversFolder(filepath.Dir(path)) && g.protection.Covers(path)
	return (isProtected || g.top.Hides(path)) && !slices.Contains(g.granted, path)
}

// coversFolder reports whether a folder is protected, or lies in one that is.
func (g *guard) coversFolder(dir string) bool {
	covered, known := g.folders[dir]
	if !known {
		covered = g.protection.Guards(dir, false) || dir != filepath.Dir(dir) && g.coversFolder(filepath.Dir(dir))
		g.folders[dir] = covered
	}
	return covered
}

// vet says what is wrong with objects that the agent wants a real ref to lead to, or returns "".
func (m *merge) vet(ids ...string) (fault string, err error) {
	if len(ids) == 0 {
		return "", nil
	}
	var log string
	var unlisted error
	var listing sync.WaitGroup
	listing.Go(func() {
		wanted := strings.Join(append([]string{strings.Join(ids, "\n")}, m.fetched...), "\n^") + "\n"
		log, unlisted = m.git(wanted, slices.Concat(listChanges, notTrusted)...)
	})
	err = m.loadGuard()
	listing.Wait()
	commits, isParsed := parseChanges(log)
	var missing error
	if unlisted != nil || !isParsed || !m.hasReceivedAll(ids, commits) {
		_, missing = m.git(strings.Join(ids, "\n")+"\n", slices.Concat(checkObjects, notTrusted)...)
	}
	switch {
	case err != nil || m.ctx.Err() != nil:
		return "", fmt.Errorf("the new commits cannot be checked: %w", cmp.Or(err, m.ctx.Err()))
	case missing != nil:
		return "some of its objects are missing or damaged", nil
	case unlisted != nil:
		return "its commits cannot be checked: " + oneLine(unlisted), nil
	case !isParsed:
		return "its commits cannot be checked", nil
	}
	return m.findGuardedChange(commits), nil
}

// A newCommit is one that no trusted ref leads to.
type newCommit struct {
	id      string
	parents []string
	changes []treeChange
}

// A treeChange gives a path, which may be a folder's, a new mode and object. Both are zeros if it is deleted.
type treeChange struct {
	path, mode, id string
	// isFolder says that there is no file at the path, before or after.
	isFolder bool
}

// parseChanges reads what listChanges prints.
func parseChanges(log string) (commits []newCommit, ok bool) {
	for fields := strings.Split(log, "\x00"); len(fields) > 0; fields = fields[1:] {
		record := strings.TrimLeft(fields[0], "\n")
		parents := len(record) - len(strings.TrimLeft(record, ":"))
		words := strings.Fields(record[parents:])
		if parents == 0 && len(words) > 0 {
			commits = append(commits, newCommit{id: words[0], parents: words[1:]})
		}
		if parents == 0 {
			continue
		}
		// A mode and then an id for each parent and for the commit, and a letter.
		if len(words) != 2*parents+3 || len(fields) < 2 || len(commits) == 0 {
			return nil, false
		}
		fields = fields[1:]
		isFile := func(mode string) bool { return mode != folderMode && mode != deletedMode }
		last := &commits[len(commits)-1]
		last.changes = append(last.changes, treeChange{
			path: fields[0], mode: words[parents], id: words[2*parents+1],
			isFolder: !slices.ContainsFunc(words[:parents+1], isFile),
		})
	}
	return commits, true
}

// hasReceivedAll reports whether this merge has itself checked all that the tips add to trusted commits.
// That is so after a plain commit, and spares git a walk over the whole tree.
func (m *merge) hasReceivedAll(tips []string, commits []newCommit) bool {
	isKnown := func(id string) bool {
		return m.received[id] == "commit" && slices.ContainsFunc(commits, func(c newCommit) bool { return c.id == id })
	}
	for _, c := range commits {
		if len(c.parents) != 1 || m.received[c.id] != "commit" {
			return false
		}
		for _, change := range c.changes {
			kind := "blob"
			if change.mode == folderMode {
				kind = "tree"
			}
			if change.mode != deletedMode && m.received[change.id] != kind {
				return false
			}
		}
	}
	return len(m.fetched) == 0 && !slices.ContainsFunc(tips, func(id string) bool { return !isKnown(id) })
}

// findGuardedChange says which protected file a commit has changed, or returns "".
func (m *merge) findGuardedChange(commits []newCommit) string {
	for _, c := range commits {
		if len(c.parents) > 0 {
			m.guard.parents[c.id] = c.parents[0]
		}
		for _, change := range c.changes {
			if m.isNew || change.isFolder || !m.isGuarded(change.path, change.mode == linkMode) {
				continue
			}
			if !m.isVouchedFor(change.path, change.id) {
				return fmt.Sprintf("%s changes %q, which is protected or hidden. A file tool can ask the user for that",
					git.Short(c.id), change.path)
			}
		}
	}
	return ""
}

// isVouchedFor reports whether the object id at a guarded path is not the agent's invention: the
// checkout has it there, or a trusted commit has had it. An id of zeros stands for no file.
func (m *merge) isVouchedFor(path, id string) bool {
	trusted := append([]string{"--exclude=refs/lds/*", "--all"}, m.fetched...)
	return m.fileIs(path, id) || m.isID(id) && m.historyHas(path, id, trusted...)
}

// fileIs reports whether the checkout's file at path is the object id, or is absent as the id is.
func (m *merge) fileIs(path, id string) bool {
	info, err := os.Lstat(filepath.Join(m.Path, path))
	if err != nil || !m.isID(id) {
		return err != nil && !m.isID(id)
	}
	found := ""
	if target, err := os.Readlink(filepath.Join(m.Path, path)); err == nil {
		found, _ = m.git(target, "hash-object", "--stdin")
	} else if info.Mode().IsRegular() {
		found, _ = m.git("", "hash-object", "--", path)
	}
	return found == id
}

func (m *merge) historyHas(path, id string, tips ...string) bool {
	found, _ := m.git("", slices.Concat(
		[]string{
			"log",
			"-1",
			"--format=%H",
			"--no-patch",
			"--no-show-signature",
			"--full-history",
			"-m",
			"--find-object=" + id,
		},
		tips,
		[]string{"--", ":(literal)" + path},
	)...)
	return found != ""
}
