package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/limits"
)

func seatbelt() backend { return elsewhere("seatbelt", "macOS") }

// trueCase returns path, since names differ by their case here.
func trueCase(path string) string { return path }

// killFamily kills a process and all below it.
func killFamily(pid int) {
	for _, member := range append(limits.Descendants(pid), pid) {
		_ = unix.Kill(member, unix.SIGKILL)
	}
}

// adoptOrphans makes this process the parent of every descendant whose own parent ends.
// endOrphans kills and waits for all children but those that it has now, such as a keeper of its own.
func adoptOrphans() (endOrphans func(), _ error) {
	earlier := limits.Children(os.Getpid())
	return func() {
		for {
			orphans := slices.DeleteFunc(
				limits.Children(os.Getpid()),
				func(pid int) bool { return slices.Contains(earlier, pid) },
			)
			if len(orphans) == 0 {
				return
			}
			for _, pid := range orphans {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
			for _, pid := range orphans {
				_, _ = unix.Wait4(pid, nil, unix.WALL, nil)
			}
		}
	}, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// isReachable reports whether confined code could get to path. Root has no special rights in the confinement,
// and bwrap cannot mount below another user's private folder.
func isReachable(path string) bool {
	for dir := filepath.Dir(path); dir != "/" && os.Getuid() == 0; dir = filepath.Dir(dir) {
		var st unix.Stat_t
		if unix.Stat(dir, &st) != nil {
			return false
		}
		groups, _ := os.Getgroups()
		isOurGroup := int(st.Gid) == os.Getgid() || slices.Contains(groups, int(st.Gid))
		if st.Uid != 0 && st.Mode&unix.S_IXOTH == 0 && (!isOurGroup || st.Mode&unix.S_IXGRP == 0) {
			return false
		}
	}
	return true
}

// listeningSockets returns the files that Unix sockets are bound to. A
// read-only mount does not stop a program from connecting to one.
func listeningSockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if i := strings.Index(line, " /"); i >= 0 {
			paths = append(paths, strings.TrimSuffix(line[i+1:], "\n"))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode().Type() != fs.ModeSocket
	})
}

// listeningPorts returns the TCP ports that programs outside the sandbox listen on. It connects to nothing.
func listeningPorts() (ports []int) {
	const listening = "0A"
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name)
		for line := range strings.Lines(string(table)) {
			// The columns are a number, the local address, the remote address and the state.
			columns := strings.Fields(line)
			if len(columns) < 4 || columns[3] != listening {
				continue
			}
			_, hex, _ := strings.Cut(columns[1], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
				ports = append(ports, int(port))
			}
		}
	}
	return ports
}

// memoryFile returns a file that has no name, and holds text.
func memoryFile(text string) (*os.File, error) {
	fd, err := unix.MemfdCreate("lds", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	if _, err := file.WriteAt([]byte(text), 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// openPath returns a handle on path, which must hold no link. Code that is
// running already could have put one there since the plan was made.
func openPath(path string) (*os.File, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path,
		&unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// holdEntry returns a handle on the entry at path, or nil.
func holdEntry(path string) *os.File {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}
