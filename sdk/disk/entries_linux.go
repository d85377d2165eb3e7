package disk

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are the places of a directory entry's fields in what the kernel returns.
const (
	lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
	typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
	nameAt   = unsafe.Offsetof(unix.Dirent{}.Name)
)

var listingBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Entries is [Dir.ListUnsorted] for a walk of many folders: it makes next to no garbage for each entry.
func (d *Dir) Entries() (entries []Entry, _ error) {
	buffer := listingBuffers.Get().(*[32 << 10]byte)
	defer listingBuffers.Put(buffer)
	for {
		size, err := unix.Getdents(d.fd, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || size == 0 {
			return entries, d.explain("list", ".", err)
		}
		// All the names share one string. An entry takes about 32 bytes of it.
		text := string(buffer[:size])
		entries = slices.Grow(entries, size/32)
		for at := 0; at < size; {
			record := buffer[at:size]
			length := int(binary.NativeEndian.Uint16(record[lengthAt:]))
			name, _, _ := strings.Cut(text[at+int(nameAt):at+length], "\x00")
			at += length
			if name == "." || name == ".." {
				continue
			}
			if kind, ok := d.typeOf(name, record[typeAt]); ok {
				entries = append(entries, Entry{name, kind})
			}
		}
	}
}

// typeOf returns the type of an entry, unless it has gone. Some file systems do not list types.
func (d *Dir) typeOf(name string, listed byte) (_ fs.FileMode, ok bool) {
	switch listed {
	case unix.DT_REG:
		return 0, true
	case unix.DT_DIR:
		return fs.ModeDir, true
	case unix.DT_LNK:
		return fs.ModeSymlink, true
	}
	info, err := d.Stat(name)
	return info.Mode.Type(), !IsAbsent(err)
}
