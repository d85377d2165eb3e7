package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
)

const noSnapshots = "No snapshots yet. outline_snapshot_create takes one."

func iso(ms int64) string { return book.FormatTime(time.UnixMilli(ms)) }

func cleanLabel(label string) (string, error) {
	label = strings.TrimSpace(label)
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune(" -_.:,()", r)
	}
	if label == "" || utf8.RuneCountInString(label) > 64 || strings.ContainsFunc(label, odd) {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "a label has 1 to 64 characters: letters, digits, spaces and -_.:,()")
	}
	return label, nil
}

type createSnapshotArgs struct {
	inBook
	Label string `json:"label,omitempty" desc:"A name by which to know the snapshot"`
}

func createSnapshot(ctx context.Context, s *sdk.Session, in createSnapshotArgs) (string, error) {
	v, err := in.volume(s)
	if err != nil {
		return "", err
	}
	suffix := ""
	if in.Label != "" {
		if in.Label, err = cleanLabel(in.Label); err != nil {
			return "", err
		}
		suffix = " [label: " + in.Label + "]"
	}
	snapshot, err := v.TakeSnapshot(ctx, in.Label)
	return fmt.Sprintf("Snapshot created: %d (%d bytes)%s", snapshot.Timestamp, snapshot.Size, suffix), err
}

func listSnapshots(ctx context.Context, s *sdk.Session, in inBook) (string, error) {
	v, err := in.volume(s)
	if err != nil {
		return "", err
	}
	snapshots, damage := v.Snapshots(ctx)
	if len(snapshots) == 0 {
		return noSnapshots + warning(damage), nil
	}
	title := v.Slug // a damaged book needs its snapshots most
	if b, err := v.Read(); err == nil {
		title = book.OneLine(b.Title)
	}
	slices.Reverse(snapshots)
	var out strings.Builder
	fmt.Fprintf(&out, "# Snapshots for \"%s\" (%d snapshots)\n\n", title, len(snapshots))
	for i, snapshot := range snapshots {
		size := "in the event database"
		if snapshot.Size > 0 {
			size = fmt.Sprintf("%.1f KB", float64(snapshot.Size)/1024)
		}
		fmt.Fprintf(&out, "%d. %s — %d (%s)", i+1, iso(snapshot.Timestamp), snapshot.Timestamp, size)
		if snapshot.Label != "" {
			fmt.Fprintf(&out, " [%s]", snapshot.Label)
		}
		out.WriteByte('\n')
	}
	return out.String() + warning(damage), nil
}

type snapshotArgs struct {
	inBook
	Timestamp millis `json:"timestamp" desc:"A timestamp from outline_snapshot_list"`
}

func (in snapshotArgs) find(ctx context.Context, s *sdk.Session) (v shelf.Volume, snapshot shelf.Snapshot, err error) {
	ms, err := in.Timestamp.parse()
	if err != nil {
		return v, snapshot, err
	}
	if v, err = in.volume(s); err == nil {
		snapshot, err = v.Snapshot(ctx, ms)
	}
	return v, snapshot, err
}

func restoreSnapshot(ctx context.Context, s *sdk.Session, in snapshotArgs) (string, error) {
	v, snapshot, err := in.find(ctx, s)
	if err != nil {
		return "", err
	}
	saved, err := v.Load(ctx, snapshot)
	if err != nil {
		return "", err
	}
	receipt, err := v.Overwrite(ctx, "before restore", func(b *book.Book) error {
		b.Restore(saved)
		return nil
	})
	return fmt.Sprintf("Restored from snapshot %d. %d nodes.%s", snapshot.Timestamp, saved.Len(), remarks(receipt)), err
}

type tagArgs struct {
	snapshotArgs
	Label string `json:"label" desc:"A name by which to know the snapshot"`
}

func tagSnapshot(ctx context.Context, s *sdk.Session, in tagArgs) (string, error) {
	label, err := cleanLabel(in.Label)
	if err != nil {
		return "", err
	}
	v, snapshot, err := in.find(ctx, s)
	if err != nil {
		return "", err
	}
	path, err := v.Tag(snapshot, label)
	return fmt.Sprintf("Snapshot %d tagged as '%s' (meta: %s)", snapshot.Timestamp, label, path), err
}
