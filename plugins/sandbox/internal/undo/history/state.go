package history

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"strings"

	"github.com/lds/lds/sdk/disk"
)

// Kind is the sort of thing at a path.
type Kind uint8

// The kinds. Their numbers are stored. A Special, such as a socket, can be
// deleted but not brought back. A Ref is one of git's: see [RefPath].
const (
	Absent Kind = iota
	File
	Link
	Folder
	Special
	Ref
)

// KindOf returns the Kind of an entry with the given mode.
func KindOf(mode fs.FileMode) Kind {
	switch mode.Type() {
	case 0:
		return File
	case fs.ModeSymlink:
		return Link
	case fs.ModeDir:
		return Folder
	}
	return Special
}

// A Sum is the SHA-256 of a file's content.
type Sum = [sha256.Size]byte

// A State is what is at a path.
type State struct {
	Kind Kind
	// Mode has the permission bits, and no type.
	Mode fs.FileMode
	// Size and Sum are a File's, and Target a Link's or a Ref's.
	Size   int64
	Sum    Sum
	Target string
	// Unread marks a File whose Sum is not known. It is told from others by its
	// Size and the time at which it was Modified.
	Unread   bool
	Modified int64

	// Open returns a File's content. It is nil for an After that is large, which
	// undoing does not need, and for a Before that was not saved or has been pruned.
	Open func() (io.ReadCloser, error)
	// HardLink, if set, gives the file another name. A step then need not copy it.
	HardLink func(to *disk.Dir, name string) error

	// Stored says that the content is in the step's file, at Offset.
	Stored bool
	Offset int64
	// Kept, if set, names the file in the step's folder that has the content.
	Kept string
	// Prefix says that the content was not saved, because it is still the start of
	// the file: that was only added to, or given another mode. Such a State is
	// Unread, and its Sum is from [TailSum].
	Prefix bool
	// Blob, if it has an ID, is where git has the content.
	Blob GitBlob
}

// StateOf returns the State of the entry name, which info describes, without
// reading a file's content.
func StateOf(dir *disk.Dir, name string, info disk.Info) (state State, err error) {
	state = State{Kind: KindOf(info.Mode), Mode: info.Mode &^ fs.ModeType}
	switch state.Kind {
	case Link:
		state.Target, err = dir.Readlink(name)
	case File:
		state.Size, state.Modified, state.Unread = info.Size, info.Modified, true
	}
	return state, err
}

// Holding returns the state of a file with the given content.
func Holding(mode fs.FileMode, content string) State {
	return State{
		Kind: File, Mode: mode, Size: int64(len(content)), Sum: sha256.Sum256([]byte(content)),
		Open: func() (io.ReadCloser, error) {
			return section{io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), io.NopCloser(nil)}, nil
		},
	}
}

// Same reports whether s and other are alike. The modes of folders are not compared.
func (s State) Same(other State) bool {
	if s.Kind != other.Kind || s.Kind != File {
		return s.Kind == other.Kind && s.Target == other.Target
	}
	if s.Unread || other.Unread {
		return s.Mode == other.Mode && s.Size == other.Size && s.Modified == other.Modified
	}
	return s.Mode == other.Mode && s.Sum == other.Sum
}

// Equal is [State.Same], but reads a file's content where that tells more.
func (s State) Equal(ctx context.Context, other State) bool {
	if s.Kind != File || other.Kind != File || s.Mode != other.Mode || s.Size != other.Size {
		return s.Same(other)
	}
	if s.Unread && other.Unread && s.Modified == other.Modified {
		return true
	}
	readable := func(s State) bool { return !s.Unread || s.Open != nil }
	if readable(s) && readable(other) {
		for _, state := range []*State{&s, &other} {
			if state.Unread && state.Measure(ctx) != nil {
				return false
			}
		}
	}
	return s.Same(other)
}

// Measure reads a File's content, and sets its Size and Sum.
func (s *State) Measure(ctx context.Context) error {
	content, err := s.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	sum := sha256.New()
	size, err := Copy(ctx, sum, content)
	if err == nil {
		s.Size, s.Unread, s.Prefix = size, false, false
		sum.Sum(s.Sum[:0])
	}
	return err
}

// MinPrefix is the size from which a file that a run only adds to is saved as a Prefix.
const MinPrefix = 256 << 10

// TailSum returns the sum of the last few of a file's first size bytes. It
// shows at little cost that a file which has grown still starts as it did.
func TailSum(file io.ReaderAt, size int64) (Sum, error) {
	tail := make([]byte, min(size, 64<<10))
	if n, err := file.ReadAt(tail, size-int64(len(tail))); n < len(tail) {
		return Sum{}, err
	}
	return sha256.Sum256(tail), nil
}

// From returns the Prefix s with an Open that reads the start of now, or with
// none if now no longer starts so.
func (s State) From(now State) State {
	s.Open, s.HardLink = nil, nil
	if now.Kind != File || now.Open == nil || now.Size < s.Size {
		return s
	}
	content, err := now.Open()
	if err != nil {
		return s
	}
	defer func() { _ = content.Close() }()
	if file, ok := content.(io.ReaderAt); !ok {
		return s
	} else if sum, err := TailSum(file, s.Size); err != nil || sum != s.Sum {
		return s
	}
	s.Open = func() (io.ReadCloser, error) {
		content, err := now.Open()
		if err != nil {
			return nil, err
		}
		return section{io.NewSectionReader(content.(io.ReaderAt), 0, s.Size), content}, nil
	}
	return s
}
