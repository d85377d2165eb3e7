package listen

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// An action is what a system call does to its paths.
type action int

const (
	open action = iota
	// openHow is openat2, whose flags are in memory.
	openHow
	create
	truncate
	setMode
	remove
	makeEntry
	symlink
	link
	rename
)

// none stands for an argument that a call does not have.
const none = -1

// A place names a path by the indexes of a call's arguments. With no dir it starts
// from the working folder, and with no path it is the open file dir itself.
type place struct{ dir, path int }

// A signature says how to read a system call.
type signature struct {
	action action
	// to is the second path of a link or a rename.
	at, to place
	flags  int
}

var (
	first, firstAt = place{none, 0}, place{0, 1}
	openFile       = place{0, none}
)

// signatures holds the calls that are stopped, by their names in the tables of numbers.
var signatures = map[string]signature{
	"open":      {action: open, at: first, flags: 1},
	"openat":    {action: open, at: firstAt, flags: 2},
	"openat2":   {action: openHow, at: firstAt, flags: 2},
	"creat":     {action: create, at: first, flags: none},
	"truncate":  {action: truncate, at: first, flags: none},
	"ftruncate": {action: truncate, at: openFile, flags: none},
	"chmod":     {action: setMode, at: first, flags: none},
	"fchmod":    {action: setMode, at: openFile, flags: none},
	"fchmodat":  {action: setMode, at: firstAt, flags: none},
	"fchmodat2": {action: setMode, at: firstAt, flags: 3},
	"unlink":    {action: remove, at: first, flags: none},
	"rmdir":     {action: remove, at: first, flags: none},
	"unlinkat":  {action: remove, at: firstAt, flags: none},
	"mkdir":     {action: makeEntry, at: first, flags: none},
	"mkdirat":   {action: makeEntry, at: firstAt, flags: none},
	"mknod":     {action: makeEntry, at: first, flags: none},
	"mknodat":   {action: makeEntry, at: firstAt, flags: none},
	"symlink":   {action: symlink, at: place{none, 1}, flags: none},
	"symlinkat": {action: symlink, at: place{1, 2}, flags: none},
	"link":      {action: link, at: first, to: place{none, 1}, flags: none},
	"linkat":    {action: link, at: firstAt, to: place{2, 3}, flags: 4},
	"rename":    {action: rename, at: first, to: place{none, 1}, flags: none},
	"renameat":  {action: rename, at: firstAt, to: place{2, 3}, flags: none},
	"renameat2": {action: rename, at: firstAt, to: place{2, 3}, flags: 4},
}

// An architecture is one numbering of the system calls.
type architecture struct {
	id    uint32
	names map[uint32]string
}

// architectures returns those whose programs this processor runs, or none if it is not known.
func architectures() []architecture {
	switch runtime.GOARCH {
	case "amd64":
		return []architecture{
			{unix.AUDIT_ARCH_X86_64, map[uint32]string{
				2: "open", 257: "openat", 437: "openat2", 85: "creat", 76: "truncate", 77: "ftruncate",
				90: "chmod", 91: "fchmod", 268: "fchmodat", 452: "fchmodat2", 87: "unlink", 84: "rmdir", 263: "unlinkat",
				83: "mkdir", 258: "mkdirat", 133: "mknod", 259: "mknodat", 88: "symlink", 266: "symlinkat",
				86: "link", 265: "linkat", 82: "rename", 264: "renameat", 316: "renameat2",
			}},
			{unix.AUDIT_ARCH_I386, map[uint32]string{
				5: "open", 295: "openat", 437: "openat2", 8: "creat", 92: "truncate", 193: "truncate",
				93: "ftruncate", 194: "ftruncate", 15: "chmod", 94: "fchmod", 306: "fchmodat", 452: "fchmodat2",
				10: "unlink", 40: "rmdir", 301: "unlinkat", 39: "mkdir", 296: "mkdirat", 14: "mknod", 297: "mknodat",
				83: "symlink", 304: "symlinkat", 9: "link", 303: "linkat", 38: "rename", 302: "renameat", 353: "renameat2",
			}},
		}
	case "arm64":
		return []architecture{{unix.AUDIT_ARCH_AARCH64, map[uint32]string{
			56: "openat", 437: "openat2", 45: "truncate", 46: "ftruncate", 52: "fchmod", 53: "fchmodat", 452: "fchmodat2",
			35: "unlinkat", 34: "mkdirat", 33: "mknodat", 36: "symlinkat", 37: "linkat", 38: "renameat", 276: "renameat2",
		}}}
	}
	return nil
}
