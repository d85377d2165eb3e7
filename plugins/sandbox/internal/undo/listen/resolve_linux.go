package listen

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// maxLinks is how many links one path may pass.
const maxLinks = 40

// A lookup says how a call resolves its path.
type lookup struct {
	// follow is for a link in the last place. inRoot keeps an absolute path inside the call's folder.
	follow, inRoot bool
}

// A target is where a call's path leads.
type target struct {
	// path is absolute and resolved, as the program sees it. A checkout has the same path there as here.
	path string
	// entry is nil if the path lies in no checkout of the run. sharedInode is then
	// set for a file that has other names.
	entry       *journal.Entry
	sharedInode uint64
}

// at calls do with the target of one of the call's paths.
func (c *call) at(p place, how lookup, do func(target) error) error {
	path, err := c.path(p, how)
	if err != nil {
		return c.unreadable(err)
	}
	t, err := c.find(path, how.follow)
	if errors.Is(err, journal.ErrLink) {
		if path, err = c.resolve(path, how.follow); err == nil {
			t, err = c.find(path, false)
		}
	}
	if errors.Is(err, journal.ErrLink) {
		return unix.ELOOP // it has just become a link, or the program sees other files there than lds does
	}
	if err != nil {
		return err
	}
	defer t.entry.Close()
	return do(t)
}

// path returns one of the call's paths, after the folder that it starts from. It
// is empty for an open file that has no path, such as a pipe.
func (c *call) path(p place, how lookup) (path string, err error) {
	if p.path != none {
		if path, err = c.readText(c.arguments[p.path]); err != nil {
			return "", err
		}
	}
	if strings.HasPrefix(path, "/") && !how.inRoot {
		return path, nil
	}
	start := "/cwd"
	if p.dir != none && int32(c.arguments[p.dir]) != unix.AT_FDCWD {
		start = "/fd/" + strconv.Itoa(int(int32(c.arguments[p.dir])))
	}
	n, err := unix.Readlink(c.proc()+start, c.listener.buffer[:])
	switch {
	case errors.Is(err, unix.ENOENT):
		return "", unix.EBADF
	case err != nil || c.listener.buffer[0] != '/':
		return "", err
	case path == "":
		return string(c.listener.buffer[:n]), nil
	}
	return string(c.listener.buffer[:n]) + "/" + path, nil
}

// find returns the target of a path that passes no link, and otherwise [journal.ErrLink].
func (c *call) find(path string, follow bool) (t target, err error) {
	if path == "" {
		return t, nil
	}
	if strings.Contains(path+"/", "/../") {
		return t, journal.ErrLink // where that leads depends on the links before it
	}
	t.path = filepath.Clean(path)
	if t.entry, err = c.listener.journal.Find(t.path); err != nil {
		return t, err
	}
	if t.entry == nil {
		t.sharedInode, err = c.inspectOutside(t.path, follow)
	} else if follow && t.entry.IsLink() {
		t.entry.Close()
		return target{}, journal.ErrLink
	}
	return t, err
}

// inspectOutside looks at a path outside the checkouts, among the program's own mounts.
func (c *call) inspectOutside(path string, follow bool) (sharedInode uint64, _ error) {
	if path == os.DevNull {
		return 0, nil
	}
	root, err := unix.Open(c.proc()+"/root", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, c.unreadable(err)
	}
	defer func() { _ = unix.Close(root) }()
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(root, path, &how)
	if errors.Is(err, unix.ELOOP) {
		return 0, journal.ErrLink
	}
	if err != nil {
		return 0, nil // it is new, or the call will fail
	}
	defer func() { _ = unix.Close(fd) }()
	if info, err := disk.RawFile(fd).Stat(); err == nil && info.Shared {
		return info.Inode, nil
	}
	return 0, nil
}

// resolve follows the links of an absolute path as the program's kernel will.
// The answer is empty if it leads to an open file that has no path.
func (c *call) resolve(path string, followLast bool) (string, error) {
	resolved, links := "/", 0
	for rest := path; rest != ""; {
		if strings.HasPrefix(rest, "/") {
			resolved = "/"
		}
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		rest = strings.TrimLeft(rest, "/")
		next := filepath.Join(resolved, name)
		link, isLink := c.readLink(next)
		if !isLink || rest == "" && !followLast {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", unix.ELOOP
		}
		if strings.HasPrefix(next, "/proc/") && !strings.HasPrefix(link, "/") {
			return "", nil
		}
		rest = strings.TrimSuffix(link+"/"+rest, "/")
		if link == "/" && rest == "" {
			resolved = "/"
		}
	}
	if strings.HasPrefix(resolved, "/proc/") {
		return "", nil
	}
	return resolved, nil
}

// readLink returns the target of a path whose folder is resolved, if it is a link.
func (c *call) readLink(path string) (target string, isLink bool) {
	here := c.proc() + "/root" + path
	// These two are links to whoever reads them, so they are taken as the thread's folder.
	for _, self := range []string{"/proc/self", "/proc/thread-self"} {
		if roots.Within(self, path) {
			here = c.proc() + path[len(self):]
		}
	}
	target, err := os.Readlink(here)
	return target, err == nil
}

// readText returns the string that starts at an address in the thread's memory.
func (c *call) readText(address uint64) (string, error) {
	// A read may not cross into a page that is not there, and most paths are short.
	const page, usual = 4096, 256
	buffer := c.listener.buffer[:]
	for read := 0; read < len(buffer); {
		at := address + uint64(read)
		n, err := readMemory(int(c.thread), at, buffer[read:][:min(int(page-at%page), len(buffer)-read, usual+4*read)])
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(buffer[read:read+n], 0); end >= 0 {
			return string(buffer[:read+end]), nil
		}
		read += n
	}
	return "", unix.ENAMETOOLONG
}

func readMemory(thread int, address uint64, into []byte) (int, error) {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	return unix.ProcessVMReadv(
		thread,
		[]unix.Iovec{local},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}},
		0,
	)
}
