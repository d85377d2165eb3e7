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

// A guard knows which files confined programs cannot change. Through git they must not be able to either.
type guard struct {
	rules      files.Rules
	protection *files.Protection
	top        files.Path
	granted    []string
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
		parents:    map[string]string{},
	}
	return nil
}

// isGuarded reports whether a path from the top of the checkout is protected or hidden. loadGuard comes first.
func (m *merge) isGuarded(path string, isLink bool) bool {
	path = filepath.Join(m.Path, path)
	return (m.guard.protection.Guards(path, isLink) || m.guard.top.Hides(path)) && !slices.Contains(m.guard.granted, path)
}

// vet says what is wrong with objects that the agent wants a real ref to lead to, or returns "".
func (m *merge) vet(ids ...string) (fault string, err error) {
	if len(ids) == 0 {
		return "", nil
	}
	tips := strings.Join(ids, "\n") + "\n"
	var missing, unlisted error
	var changes string
	var checks sync.WaitGroup
	checks.Go(func() {
		_, missing = m.git(
			tips,
			slices.Concat([]string{"rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin"}, notTrusted)...)
	})
	checks.Go(func() {
		// -c lists what a merge has that none of its parents has.
		wanted := strings.Join(append([]string{strings.Join(ids, "\n")}, m.fetched...), "\n^") + "\n"
		changes, unlisted = m.git(wanted, slices.Concat([]string{
			"-c",
			"log.showRoot=true",
			"--no-replace-objects",
			"log",
			"--format=%H %P",
			"--raw",
			"-c",
			"-z",
			"--no-abbrev",
			"--no-renames",
			"--no-show-signature",
			"--no-color",
			"--no-relative",
			"--no-ext-diff",
			"--no-notes",
			"--stdin",
		}, notTrusted)...)
	})
	err = m.loadGuard()
	checks.Wait()
	switch {
	case err != nil || m.ctx.Err() != nil:
		return "", fmt.Errorf("the new commits cannot be checked: %w", cmp.Or(err, m.ctx.Err()))
	case missing != nil:
		return "some of its objects are missing or damaged", nil
	case unlisted != nil:
		return "its commits cannot be checked: " + oneLine(unlisted), nil
	}
	return m.findGuardedChange(changes), nil
}

// findGuardedChange reads a raw log, and says which protected file a commit has changed, or returns "".
func (m *merge) findGuardedChange(log string) string {
	commit := ""
	for fields := strings.Split(log, "\x00"); len(fields) > 0; fields = fields[1:] {
		record := strings.TrimLeft(fields[0], "\n")
		parents := len(record) - len(strings.TrimLeft(record, ":"))
		words := strings.Fields(record[parents:])
		if parents == 0 && len(words) > 0 {
			commit, m.guard.parents[words[0]] = words[0], append(words, "")[1]
		}
		if parents == 0 {
			continue
		}
		// A mode and then an id for each parent and for the commit, and a letter.
		if len(words) != 2*parents+3 || len(fields) < 2 {
			return "its commits cannot be checked"
		}
		fields = fields[1:]
		path, mode, id := fields[0], words[parents], words[2*parents+1]
		if !m.isNew && m.isGuarded(path, mode == "120000") && !m.isVouchedFor(path, id) {
			return fmt.Sprintf("%s changes %q, which is protected or hidden. A file tool can ask the user for that",
				git.Short(commit), path)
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
