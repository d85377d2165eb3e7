package history

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"io"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// A step's file holds the contents that it keeps, then the Step as a gob (file
// names need not be UTF-8), then a trailer.
type trailer struct {
	StepOffset int64
	Version    uint32
}

const (
	version = 1
	// maxAfter is the size up to which new content is kept too, for diffs.
	maxAfter = 1 << 20
)

// encode writes step to f, and returns the file's size. The size and sum of
// each Before become those of the bytes that were really kept.
func encode(f *os.File, step *Step) (size int64, err error) {
	out := bufio.NewWriter(f)
	keep := func(s *State, wanted bool) error {
		if s.Stored = wanted && s.Kind == File; !s.Stored {
			return nil
		}
		content, err := s.Open()
		if err != nil {
			return err
		}
		sum := sha256.New()
		n, err := io.Copy(io.MultiWriter(out, sum), content)
		s.Offset, s.Size, size = size, n, size+n
		sum.Sum(s.Sum[:0])
		return cmp.Or(err, content.Close())
	}
	for i := range step.Ops {
		op := &step.Ops[i]
		if err := cmp.Or(keep(&op.Before, true), keep(&op.After, op.After.Size <= maxAfter)); err != nil {
			return 0, err
		}
	}
	if err := cmp.Or(
		gob.NewEncoder(out).Encode(step),
		binary.Write(out, binary.BigEndian, trailer{size, version}),
		out.Flush(),
		f.Sync(),
	); err != nil {
		return 0, err
	}
	return f.Seek(0, io.SeekCurrent)
}

func decode(path string) (*Step, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var end trailer
	var step Step
	length, err := f.Seek(-int64(binary.Size(end)), io.SeekEnd)
	if err = cmp.Or(err, binary.Read(f, binary.BigEndian, &end)); err == nil && end.Version == version {
		err = gob.NewDecoder(io.NewSectionReader(f, end.StepOffset, length-end.StepOffset)).Decode(&step)
	}
	if err != nil || end.Version != version {
		return nil, sdk.Errorf(store.CodeUnreadable, "%s is damaged, or was written by a newer lds", path)
	}
	for i := range step.Ops {
		step.Ops[i].Before.bind(path)
		step.Ops[i].After.bind(path)
	}
	return &step, nil
}

// bind makes Open read the content that the step's file at path holds.
func (s *State) bind(path string) {
	if !s.Stored {
		return
	}
	offset, size := s.Offset, s.Size
	s.Open = func() (io.ReadCloser, error) {
		f, err := os.Open(path)
		return struct {
			io.Reader
			io.Closer
		}{io.NewSectionReader(f, offset, size), f}, err
	}
}
