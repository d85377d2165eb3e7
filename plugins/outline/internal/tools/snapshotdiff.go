package tools

import (
	"context"
	"fmt"
	"strconv"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/export"
	"github.com/lds/lds/sdk"
)

type diffArgs struct {
	inBook
	From         millis `json:"from_ts" desc:"The older snapshot's timestamp"`
	To           millis `json:"to_ts" desc:"The newer snapshot's timestamp"`
	ContextLines int    `json:"context_lines" default:"3" min:"0" max:"100000" desc:"Unchanged lines to show around each change"`
}

type diffResult struct {
	From side   `json:"from"`
	To   side   `json:"to"`
	Diff string `json:"diff"`
}

type side struct {
	Timestamp int64         `json:"timestamp"`
	Label     book.Optional `json:"label"`
	ISO       string        `json:"iso"`
}

func (s side) header() string {
	name := string(s.Label)
	if name == "" {
		name = strconv.FormatInt(s.Timestamp, 10)
	}
	return fmt.Sprintf("%s (%d / %s)", name, s.Timestamp, s.ISO)
}

func diffSnapshots(ctx context.Context, s *sdk.Session, in diffArgs) (out diffResult, err error) {
	var before, after string
	if out.From, before, err = readSide(ctx, s, snapshotArgs{in.inBook, in.From}); err != nil {
		return out, err
	}
	if out.To, after, err = readSide(ctx, s, snapshotArgs{in.inBook, in.To}); err != nil {
		return out, err
	}
	if out.From.Timestamp >= out.To.Timestamp {
		return out, sdk.Errorf(sdk.CodeInvalidArgument, "from_ts must be earlier than to_ts")
	}
	out.Diff, err = udiff.ToUnified(out.From.header(), out.To.header(), before, udiff.Lines(before, after),
		in.ContextLines)
	return out, err
}

func readSide(ctx context.Context, s *sdk.Session, in snapshotArgs) (_ side, markdown string, _ error) {
	v, snapshot, err := in.find(ctx, s)
	if err != nil {
		return side{}, "", err
	}
	b, err := v.Load(ctx, snapshot)
	if err != nil {
		return side{}, "", err
	}
	return side{
		snapshot.Timestamp,
		book.Optional(snapshot.Label),
		iso(snapshot.Timestamp),
	}, string(export.Markdown(b, nil, true)), nil
}
