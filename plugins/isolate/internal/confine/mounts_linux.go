package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// mounts gathers the options of bwrap, and the files that it must inherit.
type mounts struct {
	iso *Isolation
	p   *plan
	// firstFile is the number that bwrap will have for the first of files.
	firstFile int
	args      []string
	files     []*os.File
	// readOnly lists the new folders that are closed once everything in them is mounted.
	readOnly []string
	// scratch lists those that stay open.
	scratch []string
}

func (m *mounts) add(args ...string) { m.args = append(m.args, args...) }

// pass returns the number under which bwrap inherits file.
func (m *mounts) pass(file *os.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	m.files = append(m.files, file)
	return strconv.Itoa(m.firstFile + len(m.files) - 1), nil
}

func (m *mounts) addAll() error {
	m.addNamespaces()
	m.add("--ro-bind", "/", "/", "--dev", "/dev", "--chdir", "/")
	m.addTmpfs("/dev/shm")
	m.readOnly = append(m.readOnly, "/dev")
	// Where parts of /proc are masked, the kernel allows no new one. The code then sees the host's, read-only.
	if !m.iso.MaskedProc {
		m.add("--proc", "/proc")
		if os.Getuid() == 0 {
			m.add("--ro-bind", "/proc/sys", "/proc/sys") // these go by the user's id alone, and need no capability
		}
	}
	for _, r := range m.p.rules {
		if err := m.addRule(r); err != nil {
			return err
		}
	}
	for _, dir := range m.readOnly {
		m.add("--remount-ro", dir)
	}
	return nil
}

func (m *mounts) addNamespaces() {
	m.add("--new-session", "--cap-drop", "ALL", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
	if m.p.sharesProcesses() {
		// A user namespace of its own keeps the run from the memory and the files of the others, and of the keeper.
		m.add("--unshare-user")
	} else {
		m.add("--unshare-user-try", "--unshare-pid", "--as-pid-1")
	}
	if !m.p.network && !m.p.sharesLoopback() {
		m.add("--unshare-net")
	}
}

func (m *mounts) addRule(r rule) error {
	outer, _ := enclosing(m.p.rules, r.path)
	switch {
	case r.path == "/tmp" && r.access == private && m.p.keeper != nil:
		err := m.bind("--bind-fd", m.p.keeper.TempDir(), "/tmp")
		for _, dir := range clearMountPoints(m.p) {
			m.addTmpfs(dir)
		}
		return err
	case r.source != "" && r.access == read:
		return m.bind("--ro-bind-fd", r.source, r.path)
	case r.source != "":
		return m.bind("--bind-fd", r.source, r.path)
	case r.access == hidden && outer.access.hides():
	case r.access == read && outer.access == read:
	case r.access == private:
		m.addTmpfs(r.path)
	case r.access.hides() && r.dir:
		m.add("--tmpfs", r.path)
		m.readOnly = append(m.readOnly, r.path)
	case r.access == hidden:
		number, err := m.pass(memoryFile(stubFor(r.path)))
		m.add("--perms", "0444", "--ro-bind-data", number, r.path)
		return err
	case r.access.writable():
		return m.bind("--bind-fd", r.path, r.path)
	default:
		return m.bind("--ro-bind-fd", r.path, r.path)
	}
	return nil
}

func (m *mounts) bind(option, source, path string) error {
	number, err := m.pass(openPath(source))
	if errors.Is(err, fs.ErrNotExist) && source == path {
		return nil
	}
	m.add(option, number, path)
	return err
}

// addTmpfs adds a folder in memory. No process is charged for it, so it gets a part of the run's limit.
func (m *mounts) addTmpfs(path string) {
	if !m.iso.Unsized {
		m.add("--size", strconv.FormatInt(m.iso.TmpfsSize(), 10))
	}
	m.add("--tmpfs", path)
	m.scratch = append(m.scratch, path)
}

// clearMountPoints prepares the shared temp folder for the rules whose paths are in
// /tmp. bwrap would follow a link that an earlier run has left in the way. It
// returns the folders to cover, so that no mount point lies deeper in the shared one.
func clearMountPoints(p *plan) (covered []string) {
	for _, r := range p.rules {
		inside, ok := strings.CutPrefix(r.path, "/tmp/")
		if !ok || r.access == hidden && p.ruleFor(filepath.Dir(r.path)).path == "/tmp" {
			continue
		}
		name, _, deeper := strings.Cut(inside, "/")
		point := filepath.Join(p.keeper.TempDir(), name)
		if info, err := os.Lstat(point); err == nil && !info.IsDir() && (deeper || r.dir || !info.Mode().IsRegular()) {
			_ = os.Remove(point)
		}
		if dir := "/tmp/" + name; deeper && p.ruleFor(dir).path == "/tmp" && !slices.Contains(covered, dir) {
			covered = append(covered, dir)
		}
	}
	return covered
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
