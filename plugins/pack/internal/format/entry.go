package format

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// Kind is the type of an entry.
type Kind uint8

// The kinds. A HardLink is read, but never written.
const (
	File Kind = iota + 1
	Dir
	Link
	HardLink
)

// An Entry is one name in the payload.
type Entry struct {
	// Path starts from the project's root.
	Path string
	// Target is a Link's text, or the Path that a HardLink names.
	Target string
	Size   int64
	// ModTime is in seconds since 1970.
	ModTime int64
	// Mode holds the Unix permission bits.
	Mode uint32
	// Sum is the checksum of a File's content or a Link's target, once that has been read.
	Sum  uint32
	Kind Kind
}

// Split returns the folder that holds path, "" for the root, and its last name.
func Split(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

// pack.sums follows the payload, where readers that do not know it ignore it.
// It has a line for each file and link: the Sum in hex, a space and the quoted Path.
const (
	sumsName   = "pack.sums"
	sumsLayout = "crc32c-v1"
)

// Checksum returns the checksum of what gave sum, followed by data. It starts from 0.
func Checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

func appendSum(sums []byte, path string, sum uint32) []byte {
	return append(strconv.AppendQuote(fmt.Appendf(sums, "%08x ", sum), path), '\n')
}

func parseSum(line string) (path string, sum uint32, ok bool) {
	hex, quoted, _ := strings.Cut(line, " ")
	n, badSum := strconv.ParseUint(hex, 16, 32)
	path, badPath := strconv.Unquote(quoted)
	return path, uint32(n), badSum == nil && badPath == nil
}
