package history

import (
	"bytes"
	"encoding/gob"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
)

// In version 1 a step's description is a gob, with absolute paths. Version 2 has
// no owner and no time for each op, and may refer to git for a file's content.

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

func (l layout) describeVersion2(c *codec.Codec, step *Step) {
	var nanos int64
	codec.Int(c, &nanos)
	step.Time = time.Unix(0, nanos)
	c.String(&step.Tool)
	c.String(&step.Summary)
	codec.Int(c, &step.Began)
	step.Compared = step.Began != 0
	step.Unsure = step.Compared && nanos > step.Began+int64(Instant)
	c.Bool(&step.OfProgram)
	l.describePath(c, &step.Root)
	l.describePath(c, &step.Worktree)
	codec.List(c, &step.Ops, func(c *codec.Codec, op *Op) {
		l.describePath(c, &op.Path)
		l.describePath(c, &op.To)
		l.describeVersion2State(c, &op.Before)
		l.describeVersion2State(c, &op.After)
		c.Bool(&op.Whole)
		codec.Int(c, &op.Inside)
		c.Bool(new(bool)) // a flag that is no longer used
		describeMoved(c, op, l.describeVersion2State)
	})
}

func (l layout) describeVersion2State(c *codec.Codec, s *State) {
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
