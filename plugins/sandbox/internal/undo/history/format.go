package history

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/sdk/roots"
)

// A step's file holds the contents that it keeps, then a description of the
// Step, then the description's offset (8 bytes) and the format's version (4).
//
// The description is as describeStep lays it out, followed by its CRC-32. Its
// paths start from the checkout's top, so that they stay true when the folder is
// renamed. oldformats.go reads the earlier versions.
const (
	version     = 3
	trailerSize = 12
)

// New content is kept too, for diffs, up to these sizes for a file and a step.
const (
	maxAfter    = 1 << 20
	maxAllAfter = 16 << 20
	// fileCost is what each file counts for, beyond its size.
	fileCost = 32 << 10
)

var errUnknownVersion = errors.New("its format is not known; a newer lds may have written it")

// encode writes step, which belongs to the checkout at top, and returns how many
// bytes that took. The size and sum of each Before become those of the bytes
// that were really kept.
func encode(ctx context.Context, w io.Writer, step *Step, top string) (size int64, err error) {
	out := bufio.NewWriter(w)
	keep := func(s *State, wanted bool) error {
		s.Stored = wanted && (s.Kind == File || s.Kind == Ref) && s.Open != nil && s.Kept == "" && !s.Prefix
		if !s.Stored {
			return nil
		}
		content, err := s.Open()
		if err != nil {
			return err
		}
		sum := sha256.New()
		n, err := Copy(ctx, io.MultiWriter(out, sum), content)
		s.Offset, s.Size, s.Unread, size = size, n, false, size+n
		sum.Sum(s.Sum[:0])
		return cmp.Or(err, content.Close())
	}
	var allAfter int64
	for i := range step.Ops {
		op := &step.Ops[i]
		op.Before.Blob, op.After.Blob, op.After.Kept = GitBlob{}, GitBlob{}, ""
		keepAfter := !op.MovesRef() && op.After.Size <= maxAfter && allAfter <= maxAllAfter
		if keepAfter {
			allAfter += op.After.Size + fileCost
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
	case 2:
		step, err = decodeChecked(description, layout{top}.describeVersion2)
	case version:
		step, err = decodeChecked(description, layout{top}.describeStep)
	default:
		err = errUnknownVersion
	}
	if err == nil && !step.sound(offset) {
		err = codec.ErrMalformed
	}
	if err != nil {
		return nil, err
	}
	step.dateOps()
	return step, nil
}

// dateOps gives the step's time to the ops that have none of their own.
func (s *Step) dateOps() {
	for i := range s.Ops {
		s.Ops[i].At = cmp.Or(s.Ops[i].At, s.Time.UnixNano())
	}
}

func decodeChecked(description []byte, describe func(*codec.Codec, *Step)) (*Step, error) {
	body, sum := description[:len(description)-crc32.Size], description[len(description)-crc32.Size:]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(sum) {
		return nil, codec.ErrMalformed
	}
	var step Step
	c := codec.NewReader(body)
	describe(c, &step)
	return &step, c.Finish()
}

// sound reports whether a decoded step is fit to use: it has ops, its paths are
// clean and absolute, and its contents lie in the first contentSize bytes.
func (s *Step) sound(contentSize int64) bool {
	clean := func(path string) bool { return filepath.IsAbs(path) && filepath.Clean(path) == path }
	fits := func(s State) bool {
		return s.Kind <= Ref && s.Size >= 0 && !strings.Contains(s.Kept, "/") &&
			(!s.Stored || s.Offset >= 0 && s.Offset <= contentSize-s.Size)
	}
	return len(s.Ops) > 0 && !slices.ContainsFunc(s.Ops, func(o Op) bool {
		for suffix := range o.Moved {
			if suffix != "" && (suffix[0] != '/' || !clean(o.Path+suffix)) {
				return true
			}
		}
		return !clean(o.Path) || o.To != "" && !clean(o.To) || !fits(o.Before) || !fits(o.After) ||
			o.MovesRef() && !strings.Contains(o.Path, "/.git/")
	})
}

// A layout writes or reads the steps of the checkout at top.
type layout struct{ top string }

func (l layout) describeStep(c *codec.Codec, step *Step) {
	nanos := step.Time.UnixNano()
	codec.Int(c, &nanos)
	step.Time = time.Unix(0, nanos)
	c.String(&step.Tool)
	c.String(&step.Owner)
	c.String(&step.Summary)
	c.String(&step.RunID)
	codec.Int(c, &step.Began)
	c.Bool(&step.Compared)
	c.Bool(&step.Unsure)
	c.Bool(&step.OfProgram)
	l.describePath(c, &step.Root)
	l.describePath(c, &step.Worktree)
	codec.List(c, &step.Ops, l.describeOp)
	if c.More() {
		codec.List(c, &step.Undoes, func(c *codec.Codec, undone *Undoing) {
			c.String(&undone.ID)
			c.Bool(&undone.Partly)
		})
	}
	if c.More() {
		c.Bool(&step.Long)
	}
}

func (l layout) describeOp(c *codec.Codec, op *Op) {
	l.describePath(c, &op.Path)
	l.describePath(c, &op.To)
	DescribeState(c, &op.Before)
	DescribeState(c, &op.After)
	c.Bool(&op.Whole)
	codec.Int(c, &op.Inside)
	codec.Int(c, &op.At)
	describeMoved(c, op, DescribeState)
}

func describeMoved(c *codec.Codec, op *Op, describeState func(*codec.Codec, *State)) {
	if op.To == "" {
		return
	}
	suffixes, moved := slices.Sorted(maps.Keys(op.Moved)), map[string]State{}
	codec.List(c, &suffixes, func(c *codec.Codec, suffix *string) {
		c.String(suffix)
		state := op.Moved[*suffix]
		describeState(c, &state)
		moved[*suffix] = state
	})
	op.Moved = moved
}

// DescribeState writes or reads a State.
func DescribeState(c *codec.Codec, s *State) {
	codec.Int(c, &s.Kind)
	codec.Int(c, &s.Mode)
	codec.Int(c, &s.Size)
	if s.Kind == Link || s.Kind == Ref {
		c.String(&s.Target)
	}
	if s.Kind == File || s.Kind == Ref {
		c.Fixed(s.Sum[:])
		c.Bool(&s.Unread)
		codec.Int(c, &s.Modified)
		c.Bool(&s.Stored)
		codec.Int(c, &s.Offset)
		c.String(&s.Kept)
		c.Bool(&s.Prefix)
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
