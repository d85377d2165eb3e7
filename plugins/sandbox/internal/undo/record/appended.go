package record

import (
	"bytes"
	"io"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
)

// keepOnlyLengths spares a step the old content of each large file that the run only added to.
func keepOnlyLengths(ops []history.Op, top string) {
	now := openCheckout(top)
	defer now.close()
	for i, op := range ops {
		grew := op.Before.Kind == history.File && op.After.Kind == history.File && op.After.Size > op.Before.Size
		if !grew || op.Before.Size < history.MinPrefix || op.Before.Open == nil {
			continue
		}
		if sum, ok := now.startsWith(op.Path, op.Before); ok {
			before := &ops[i].Before
			before.Prefix, before.Unread, before.Sum, before.Open, before.HardLink = true, true, sum, nil, nil
		}
	}
}

// startsWith reports whether the file at path starts with old's content, and returns the [history.TailSum] of that.
func (c checkout) startsWith(path string, old history.State) (_ history.Sum, ok bool) {
	dir, name, ok := c.parentOf(path)
	if !ok {
		return history.Sum{}, false
	}
	file, err := dir.Open(name)
	if err != nil {
		return history.Sum{}, false
	}
	defer func() { _ = file.Close() }()
	content, err := old.Open()
	if err != nil {
		return history.Sum{}, false
	}
	defer func() { _ = content.Close() }()
	const piece = 256 << 10
	was, is := make([]byte, piece), make([]byte, piece)
	for left := old.Size; left > 0; left -= piece {
		size := min(left, piece)
		_, err1 := io.ReadFull(content, was[:size])
		_, err2 := io.ReadFull(file, is[:size])
		if err1 != nil || err2 != nil || !bytes.Equal(was[:size], is[:size]) {
			return history.Sum{}, false
		}
	}
	sum, err := history.TailSum(file, old.Size)
	return sum, err == nil
}
