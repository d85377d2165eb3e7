package history

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// Expand returns the step's ops, with each Whole deletion as one op for each
// entry, a folder after its content. Of such a deletion it reads only what lies
// in or above the path within, if that is not empty.
func (s *Step) Expand(ctx context.Context, within string) ([]Op, error) {
	var ops []Op
	for _, op := range s.Ops {
		if !op.Whole {
			ops = append(ops, op)
			continue
		}
		first := len(ops)
		err := filepath.WalkDir(op.Trash, func(kept string, entry fs.DirEntry, err error) error {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			path := op.Path + kept[len(op.Trash):]
			if within != "" && !roots.Within(within, path) && !roots.Within(path, within) {
				if entry.IsDir() {
					return fs.SkipDir
				}
				return nil
			}
			before, err := keptState(kept)
			ops = append(ops, Op{Path: path, Before: before, At: op.At})
			return err
		})
		// If the plugin was killed before the deletion, nothing is in the trash.
		if err != nil && (len(ops) > first || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		slices.Reverse(ops[first:])
	}
	return ops, nil
}

// part returns what the Whole deletion o did to path, which lies inside it.
func (o Op) part(path string) Op {
	part := Op{Path: path}
	kept := o.Trash + path[len(o.Path):]
	_ = filepath.Walk(kept, func(each string, info fs.FileInfo, err error) error {
		if err == nil && each == kept {
			part.Before.Kind = KindOf(info.Mode())
		}
		if err == nil && info.Mode().IsRegular() {
			part.Before.Size += info.Size()
		}
		return nil
	})
	return part
}

func keptState(kept string) (state State, err error) {
	info, err := os.Lstat(kept)
	if err != nil {
		return state, err
	}
	state = State{Kind: KindOf(info.Mode()), Mode: info.Mode() &^ fs.ModeType}
	switch state.Kind {
	case Link:
		state.Target, err = os.Readlink(kept)
	case File:
		state.Open = func() (io.ReadCloser, error) { return os.Open(kept) }
		state.Size, state.Modified, state.Unread = info.Size(), info.ModTime().UnixNano(), true
	}
	return state, err
}
