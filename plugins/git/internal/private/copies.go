package private

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// copyFiles keeps up to date the files that go only from the real side to the private one. What
// the agent writes to one stays, until the real one changes.
func (m *merge) copyFiles() (err error) {
	wanted := m.hooks()
	own := m.folderOfOwn()
	for _, name := range []string{
		"shallow", "info/exclude", "info/attributes",
		filepath.Join(own, "info/sparse-checkout"), filepath.Join(own, "ORIG_HEAD"),
	} {
		if text, _, err := m.actual.readWithInfo(name); err == nil {
			wanted[name] = text
		}
	}
	m.describeCheckouts(wanted)
	err = m.describeGuarded(wanted)
	for name := range m.agreed.Copies {
		if _, ok := wanted[name]; !ok {
			m.mine.remove(name, 1)
			delete(m.agreed.Copies, name)
			m.agreedMore = true
		}
	}
	for name, text := range wanted {
		// Git prunes a worktree that it cannot see.
		isPruned := strings.HasPrefix(name, "worktrees/") && !m.mine.has(name)
		if sum := store.Key(text); sum != m.agreed.Copies[name] || isPruned {
			perm := os.FileMode(0o666)
			if strings.HasPrefix(name, "hooks/") {
				perm = 0o777
			}
			err = errors.Join(err, m.mine.write(name, text, perm))
			m.agreed.Copies[name], m.agreedMore = sum, true
		}
	}
	if !m.mine.has("hooks") {
		err = errors.Join(err, m.root.MkdirAll(m.mine.name("hooks"), 0o777))
	}
	return err
}

// hooks returns the text of each real hook, and of the files beside them that they may need.
func (m *merge) hooks() map[string]string {
	hooks := map[string]string{}
	for _, name := range m.actual.walk("hooks") {
		if strings.HasSuffix(name, ".sample") {
			continue
		}
		path := m.actual.path(name)
		text, info, err := m.actual.readWithInfo(name)
		isHook := filepath.Dir(name) == "hooks" && !strings.Contains(filepath.Base(name), ".")
		switch target := roots.Real(path); {
		case err != nil, isHook && info.Mode()&0o111 == 0:
		case isHook && !roots.Within(m.CommonDir, target) && m.isInCheckout(target):
			// A link to the project's script, which the run itself may change.
			hooks[name] = "#!/bin/sh\nexec " + shellquote.Word(target) + ` "$@"` + "\n"
		default:
			hooks[name] = text
		}
	}
	return hooks
}

func (m *merge) isInCheckout(path string) bool { return roots.Within(m.Path, path) }

// describeCheckouts adds the files by which git knows the other checkouts, and so refuses their branches.
func (m *merge) describeCheckouts(wanted map[string]string) {
	if m.Linked() {
		wanted[head] = m.headOf(".")
	}
	for _, entry := range m.actual.list("worktrees") {
		dir := "worktrees/" + entry.Name()
		pointer := m.actual.line(dir + "/gitdir")
		if pointer == "" {
			continue
		}
		wanted[dir+"/gitdir"], wanted[dir+"/commondir"] = roots.Abs(m.actual.path(dir), pointer)+"\n", "../..\n"
		if dir != m.folderOfOwn() {
			wanted[dir+"/HEAD"] = m.headOf(dir)
			wanted[dir+"/locked"] = "only git_worktree_remove can remove it"
		}
	}
}

// headOf returns the text of the file HEAD for the checkout whose own folder is dir.
func (m *merge) headOf(dir string) string {
	const unborn = symbolic + branches + "lds-unknown\n"
	if !m.usesReftable() {
		return cmp.Or(m.actual.read(filepath.Join(dir, head)), unborn)
	}
	m.actual.has(filepath.Join(dir, "reftable/tables.list"))
	if branch := (roots.Checkout{GitDir: m.actual.path(dir)}).Branch(); branch != "" {
		return symbolic + branches + branch + "\n"
	}
	return unborn
}
