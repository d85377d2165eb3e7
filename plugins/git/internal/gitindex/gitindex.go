// Package gitindex reads and writes the entries of a git index file.
//
// It reads what confined code has written, so it trusts nothing. Extensions are
// left out, since each is a cache that git rebuilds, and a forged cache of trees
// would make a commit differ from what `git diff --cached` shows.
package gitindex

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"slices"
	"strings"
	"unicode"
)

// ErrDamaged is for bytes that are no index.
var ErrDamaged = errors.New("the index is damaged")

// ErrPartial is for a split or a sparse index, which does not list every file itself.
var ErrPartial = errors.New("the index is split or sparse")

// The modes that an entry may have.
const (
	File       = 0o100644
	Executable = 0o100755
	Link       = 0o120000
	Submodule  = 0o160000
)

const (
	headerSize = 12
	statSize   = 40
	modeOffset = 24
	// chunkSize is how many bytes are encoded before they are hashed.
	chunkSize = 16 << 10

	assumeValid  = 0x8000
	extended     = 0x4000
	nameMask     = 0x0fff
	stageShift   = 12
	skipWorktree = 0x4000
	intentToAdd  = 0x2000
)

// Content is what is staged at a path.
type Content struct {
	// ID is the object's name, as raw bytes.
	ID    string
	Mode  uint32
	Stage uint8
	// Intended marks a file that `git add -N` has named.
	Intended bool
}

// An Entry is one line of the index.
type Entry struct {
	Path string
	Content
	// Skipped and Assumed tell git not to look at the file.
	Skipped, Assumed bool
	// stat is what git last saw of the file.
	stat string
}

// NewHash returns the hash function whose sums have idSize bytes.
func NewHash(idSize int) hash.Hash {
	if idSize == sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

func be16(s string) uint16 { return uint16(s[0])<<8 | uint16(s[1]) }
func be32(s string) uint32 { return uint32(be16(s))<<16 | uint32(be16(s[2:])) }

// Parse returns the entries of an index of version 2, 3 or 4, in git's order.
func Parse(data string, idSize int) ([]Entry, error) {
	if len(data) < headerSize+idSize || data[:4] != "DIRC" {
		return nil, ErrDamaged
	}
	version, count := be32(data[4:]), int(be32(data[8:]))
	rest := data[headerSize : len(data)-idSize]
	if version < 2 || version > 4 || count > len(rest)/(statSize+idSize) {
		return nil, ErrDamaged
	}
	entries, ordered := make([]Entry, count), true
	var last Entry
	for i := range entries {
		size := entries[i].parse(rest, idSize, version == 4, last.Path)
		if size == 0 {
			return nil, ErrDamaged
		}
		e := entries[i]
		ordered = ordered && (i == 0 || last.Path < e.Path || last.Path == e.Path && 0 < last.Stage && last.Stage < e.Stage)
		last, rest = e, rest[size:]
	}
	for len(rest) > 0 {
		if len(rest) < 8 || int(be32(rest[4:])) > len(rest)-8 {
			return nil, ErrDamaged
		}
		// A reader must understand an extension whose name is not in capitals.
		if rest[0] < 'A' || rest[0] > 'Z' {
			return nil, ErrPartial
		}
		rest = rest[8+be32(rest[4:]):]
	}
	if !ordered {
		return nil, ErrDamaged
	}
	return entries, nil
}

// parse reads the entry at the start of data and returns its size, or 0 if it is damaged.
func (e *Entry) parse(data string, idSize int, compressed bool, previous string) int {
	at := statSize + idSize + 2
	if len(data) < at+2 {
		return 0
	}
	flags := be16(data[at-2:])
	e.stat, e.ID, e.Mode = data[:statSize], data[statSize:statSize+idSize], be32(data[modeOffset:])
	e.Stage, e.Assumed = uint8(flags>>stageShift&3), flags&assumeValid != 0
	if flags&extended != 0 {
		more := be16(data[at:])
		e.Skipped, e.Intended = more&skipWorktree != 0, more&intentToAdd != 0
		at += 2
	}
	prefix := ""
	if compressed {
		// The name begins as the previous one does, but for that many of its last bytes.
		dropped := -1
		for more := true; more; at++ {
			if at >= len(data) || dropped > len(previous) {
				return 0
			}
			dropped, more = (dropped+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
		}
		if dropped > len(previous) {
			return 0
		}
		prefix = previous[:len(previous)-dropped]
	}
	length := strings.IndexByte(data[at:], 0)
	if length < 0 || len(prefix)+length > 1<<12 {
		return 0
	}
	e.Path = prefix + data[at:at+length]
	size := at + length + 1
	if !compressed {
		size = (size + 7) &^ 7
	}
	if size > len(data) {
		return 0
	}
	return size
}

// Encode returns an index file of entries that [Parse] has returned.
func Encode(entries []Entry, idSize int) string {
	version := uint32(2)
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Skipped || e.Intended }) {
		version = 3
	}
	size := headerSize + idSize
	for _, e := range entries {
		size += statSize + idSize + 4 + len(e.Path) + 8 // with the most flags and padding
	}
	var text strings.Builder
	text.Grow(size)
	sum := NewHash(idSize)
	data := append(make([]byte, 0, 2*chunkSize), "DIRC"...)
	data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(data, version), uint32(len(entries)))
	for _, e := range entries {
		start := len(data)
		more := flagIf(e.Skipped, skipWorktree) | flagIf(e.Intended, intentToAdd)
		flags := uint16(e.Stage)<<stageShift | uint16(min(len(e.Path), nameMask))
		data = append(append(data, e.stat...), e.ID...)
		data = binary.BigEndian.AppendUint16(data, flags|flagIf(e.Assumed, assumeValid)|flagIf(more != 0, extended))
		if more != 0 {
			data = binary.BigEndian.AppendUint16(data, more)
		}
		data = append(data, e.Path...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
		if len(data) >= chunkSize {
			sum.Write(data)
			text.Write(data)
			data = data[:0]
		}
	}
	sum.Write(data)
	text.Write(sum.Sum(data))
	return text.String()
}

func flagIf(set bool, flag uint16) uint16 {
	if set {
		return flag
	}
	return 0
}

// IsSafe reports whether git would let the entry into an index, on any file system. Git
// checks that when it adds an entry, and not when it writes the file that an entry names.
func (e Entry) IsSafe() bool {
	if e.Mode != File && e.Mode != Executable && e.Mode != Link && e.Mode != Submodule {
		return false
	}
	for part := range strings.SplitSeq(e.Path, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
		for name := range strings.SplitSeq(part, `\`) {
			if name = plainName(name); name == ".git" || name == "git~1" || name == ".gitmodules" && e.Mode == Link {
				return false
			}
		}
	}
	return true
}

// plainName drops from a name what HFS+ and NTFS ignore in it.
func plainName(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, strings.TrimRight(name, ". "))
}

// Clashes reports whether a merged entry at path is a file where another needs a folder, or the reverse.
func Clashes(entries []Entry, path string) bool {
	find := func(path string) (int, bool) {
		return slices.BinarySearchFunc(entries, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) })
	}
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if at, found := find(path[:i]); found && entries[at].Stage == 0 {
			return true
		}
	}
	at, _ := find(path + "/")
	return at < len(entries) && strings.HasPrefix(entries[at].Path, path+"/") && entries[at].Stage == 0
}
