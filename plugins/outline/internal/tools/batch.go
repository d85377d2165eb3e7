package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
)

type batchMoveArgs struct {
	inBook
	Moves []move `json:"moves" max:"1000" desc:"The moves, made in order: all or none. Name nodes by UUID"`
}

func batchMove(ctx context.Context, s *sdk.Session, in batchMoveArgs) (string, error) {
	return in.edit(ctx, s, func(b *book.Book) (string, error) {
		return batch(ctx, "move", in.Moves, func(m move) error {
			_, err := m.apply(b, byID(b))
			return err
		})
	})
}

type batchUpdateArgs struct {
	inBook
	Updates []update `json:"updates" max:"1000" desc:"The changes, made in order: all or none. Name nodes by UUID"`
}

func batchUpdate(ctx context.Context, s *sdk.Session, in batchUpdateArgs) (string, error) {
	return in.edit(ctx, s, func(b *book.Book) (string, error) {
		return batch(ctx, "update", in.Updates, func(u update) error {
			n, err := byID(b)(u.NodeID)
			if err == nil {
				b.Update(n, u.apply)
			}
			return err
		})
	})
}

// byID finds nodes for a batch, in which numbers would shift from item to item.
// It refuses what looks like one, lest that match the start of some other node's id.
func byID(b *book.Book) func(string) (*book.Node, error) {
	return func(ref string) (*book.Node, error) {
		if book.IsPosition(ref) {
			return nil, sdk.Errorf(sdk.CodeInvalidArgument,
				"%q is a position, and a batch needs UUIDs, which outline_node_query shows", ref)
		}
		return b.FindID(ref)
	}
}

func batch[T any](ctx context.Context, kind string, items []T, apply func(T) error) (string, error) {
	for i, item := range items {
		if err := cmp.Or(ctx.Err(), apply(item)); err != nil {
			return "", fmt.Errorf("%s %d of %d failed, so nothing was changed: %w", kind, i+1, len(items), err)
		}
	}
	return fmt.Sprintf("Batch %s complete: %[2]d/%[2]d operations succeeded.", kind, len(items)), nil
}
