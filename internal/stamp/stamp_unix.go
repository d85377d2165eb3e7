//go:build unix

// Package stamp tells cheaply whether a file has changed.
package stamp

import (
	"time"

	"golang.org/x/sys/unix"
)

// A Stamp differs whenever the file does. That of a missing file is zero.
type Stamp struct {
	Inode uint64 `json:"inode"`
	Size  int64  `json:"size"`
	// Changed is the ctime, in nanoseconds, which no program can set back.
	Changed int64 `json:"changed"`
}

// Of returns the stamp of the file at path, following links.
func Of(path string) Stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return Stamp{}
	}
	return Stamp{Inode: st.Ino, Size: st.Size, Changed: st.Ctim.Nano()}
}

// ChangedSince reports whether the file may have changed between t and now.
func (s Stamp) ChangedSince(t time.Time) bool {
	const tick = 20 * time.Millisecond // file times come from a coarse clock
	return s.Changed > t.Add(-tick).UnixNano() && s.Changed < time.Now().Add(time.Second).UnixNano()
}
