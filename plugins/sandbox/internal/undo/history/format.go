package history

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/sdk/roots"
)

// A step's file holds the contents that it keeps, then a description of the
// Step, then the description's offset (8 bytes) and the format's version (4).
//
// In version 1 the description is a gob, with absolute paths. In version 2 it
// is as describeStep lays it out, followed by its CRC-32. Its paths start from
// the checkout's top, so that they stay true when the folder is renamed.
const (
	version     = 2
	trailerSize = 12
)

// New content is kept too, for diffs, up to these sizes for a file and a step.
const (
	maxAfter    = 1 << 20
	maxAllAfter = 16 << 20
)

var errUnknownVersion = errors.New("its format is not known; a newer lds may have written it")

// encode writes step, which belongs to the checkout at top, and returns how many
// bytes that took. The size and sum of each Before become those of the bytes
// that were really kept.
func encode(ctx context.Context, w io.Writer, step *Step, top string) (size int64, err error) {
	out := bufio.NewWriter(w)
	keep := func(s *State, wanted bool) error {
		s.Stored = wanted && s.Kind == File && s.Open != nil && s.Blob.ID == ""
		if !s.Stored {
			return nil
		}
		content, err := s.Open()
		if err != nil {
			return err
		}
		sum := sha256.New()
		n, err := Copy(ctx, io.MultiWriter(out, sum), content)
		s.Offset, s.Size, size = size, n, size+n
		sum.Sum(s.Sum[:0])
		return cmp.Or(err, content.Close())
	}
	var allAfter int64
	for i := range step.Ops {
		op := &step.Ops[i]
		keepAfter := op.After.Size <= maxAfter && allAfter <= maxAllAfter
		if keepAfter {
			allAfter += op.After.Size + 4096
		}
		if err := cmp.Or(keep(&op.Before, true), keep(&op.After, keepAfter)); err != nil {
			return 0, err
		}
	}
	c := codec.NewWriter()
	layout{top}.describeStep(c, step)
	end := binary.BigEndian.AppendUint32(c.Data(), crc32.ChecksumIEEE(c.Data()))
	end = binary.BigEndian.AppendUint64(end, uint64(size))
	end = binary.BigEndian.AppendUint32(end, version)
	_, err = out.Write(end)
	return size + int64(len(end)), cmp.Or(err, out.Flush())
}

// decode reads a step's file of the given size. It does not set the states' Open.
func decode(f io.ReaderAt, size int64, top string) (*Step, error) {
	var trailer [trailerSize]byte
	if size < trailerSize {
		return nil, codec.ErrMalformed
	}
	if _, err := f.ReadAt(trailer[:], size-trailerSize); err != nil {
		return nil, err
	}
	offset := int64(binary.BigEndian.Uint64(trailer[:]))
	if offset < 0 || offset > size-trailerSize-crc32.Size {
		return nil, codec.ErrMalformed
	}
	description := make([]byte, size-trailerSize-offset)
	if _, err := f.ReadAt(description, offset); err != nil {
		return nil, err
	}
	var step *Step
	var err error
	switch binary.BigEndian.Uint32(trailer[8:]) {
	case 1:
		step, err = decodeVersion1(description)
	case version:
		step, err = decodeVersion2(description, top)
	default:
		err = errUnknownVersion
	}
	if err == nil && !step.sound(offset) {
		err = codec.ErrMalformed
	}
	return step, err
}

func decodeVersion1(description []byte) (*Step, error) {
	var step Step
	err := gob.NewDecoder(bytes.NewReader(description)).Decode(&step)
	for i := range step.Ops {
		// It has the mode of a new folder as it was before the umask.
		if op := &step.Ops[i]; op.After.Kind == Folder && op.After.Mode == 0o777 {
			op.After.Mode &^= Umask
		}
	}
	return &step, err
}

func decodeVersion2(description []byte, top string) (*Step, error) {
	body, sum := description[:len(description)-crc32.Size], description[len(description)-crc32.Size:]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(sum) {
		return nil, codec.ErrMalformed
	}
	var step Step
	c := codec.NewReader(body)
	layout{top}.describeStep(c, &step)
	return &step, c.Finish()
}

// sound reports whether a decoded step is fit to use: it has ops, its paths are
// clean and absolute, and its contents lie in the first contentSize bytes.
func (s *Step) sound(contentSize int64) bool {
	clean := func(path string) bool { return filepath.IsAbs(path) && filepath.Clean(path) == path }
	fits := func(s State) bool {
		return s.Kind <= Special && s.Size >= 0 && (!s.Stored || s.Offset >= 0 && s.Offset <= contentSize-s.Size)
	}
	return len(s.Ops) > 0 && !slices.ContainsFunc(s.Ops, func(o Op) bool {
		for suffix := range o.Moved {
			if suffix != "" && (suffix[0] != '/' || !clean(o.Path+suffix)) {
				return true
			}
		}
		return !clean(o.Path) || o.To != "" && !clean(o.To) || !fits(o.Before) || !fits(o.After)
	})
}

// A layout writes or reads the steps of the checkout at top.
type layout struct{ top string }

func (l layout) describeStep(c *codec.Codec, step *Step) {
	nanos := step.Time.UnixNano()
	codec.Int(c, &nanos)
	step.Time = time.Unix(0, nanos)
	c.String(&step.Tool)
	c.String(&step.Summary)
	codec.Int(c, &step.Began)
	c.Bool(&step.OfProgram)
	l.describePath(c, &step.Root)
	l.describePath(c, &step.Worktree)
	codec.List(c, &step.Ops, l.describeOp)
}

func (l layout) describeOp(c *codec.Codec, op *Op) {
	l.describePath(c, &op.Path)
	l.describePath(c, &op.To)
	l.describeState(c, &op.Before)
	l.describeState(c, &op.After)
	c.Bool(&op.Whole)
	codec.Int(c, &op.Inside)
	c.Bool(&op.Settled)
	if op.To == "" {
		return
	}
	suffixes, moved := slices.Sorted(maps.Keys(op.Moved)), map[string]State{}
	codec.List(c, &suffixes, func(c *codec.Codec, suffix *string) {
		c.String(suffix)
		state := op.Moved[*suffix]
		l.describeState(c, &state)
		moved[*suffix] = state
	})
	op.Moved = moved
}

func (l layout) describeState(c *codec.Codec, s *State) {
	codec.Int(c, &s.Kind)
	codec.Int(c, &s.Mode)
	codec.Int(c, &s.Size)
	switch s.Kind {
	case Link:
		c.String(&s.Target)
	case File:
		c.Fixed(s.Sum[:])
		c.Bool(&s.Unread)
		codec.Int(c, &s.Modified)
		c.Bool(&s.Stored)
		codec.Int(c, &s.Offset)
		l.describePath(c, &s.Blob.GitDir)
		c.String(&s.Blob.ID)
		c.Bool(&s.Blob.CRLF)
	}
}

// describePath stores a path in the checkout as "." and what follows the top.
func (l layout) describePath(c *codec.Codec, path *string) {
	stored := *path
	if roots.Within(l.top, stored) {
		stored = "." + stored[len(l.top):]
	}
	c.String(&stored)
	if len(stored) > 0 && stored[0] == '.' {
		stored = l.top + stored[1:]
	}
	*path = stored
}
