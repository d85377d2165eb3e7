package shelf

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// A Snapshot is a book as it once was.
type Snapshot struct {
	// Timestamp, in Unix milliseconds, names it.
	Timestamp int64
	Label     string
	// Size is that of its file, or 0 if only the event database holds it.
	Size int64

	seq int64 // of its event, or 0
}

func (v Volume) snapshotPath(ms int64) string { return v.path(fmt.Sprintf("snap.%d.json", ms)) }
func (v Volume) metaPath(ms int64) string     { return v.path(fmt.Sprintf("snap.%d.meta.json", ms)) }

// Snapshots returns the snapshots in files and in the event database, oldest
// first. With an error it still returns all that could be found.
func (v Volume) Snapshots(ctx context.Context) ([]Snapshot, error) {
	found, eventsErr := v.eventSnapshots(ctx)
	sizes, err := v.snapshotFiles()
	for ms, size := range sizes {
		s := found[ms]
		s.Timestamp, s.Size = ms, size
		found[ms] = s
	}
	snapshots := slices.SortedFunc(maps.Values(found),
		func(a, b Snapshot) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	for i, s := range snapshots {
		var label string
		_ = json.Unmarshal(v.meta(s.Timestamp)["label"], &label) // an unreadable label is none
		snapshots[i].Label = cmp.Or(label, s.Label)
	}
	return snapshots, cmp.Or(err, eventsErr)
}

// snapshotFiles returns the files' sizes by their timestamps.
func (v Volume) snapshotFiles() (map[int64]int64, error) {
	entries, err := os.ReadDir(v.dir)
	sizes := map[int64]int64{}
	for _, entry := range entries {
		name, ours := strings.CutPrefix(entry.Name(), v.Slug+".snap.")
		name, isJSON := strings.CutSuffix(name, ".json")
		if ms, err := strconv.ParseInt(name, 10, 64); ours && isJSON && err == nil {
			if info, err := entry.Info(); err == nil {
				sizes[ms] = info.Size()
			}
		}
	}
	return sizes, err
}

func (v Volume) meta(ms int64) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if data, err := os.ReadFile(v.metaPath(ms)); err != nil || json.Unmarshal(data, &fields) != nil || fields == nil {
		return map[string]json.RawMessage{"created_at": strconv.AppendInt(nil, ms, 10)}
	}
	return fields
}

// Snapshot returns the one with exactly that timestamp.
func (v Volume) Snapshot(ctx context.Context, ms int64) (Snapshot, error) {
	snapshots, err := v.Snapshots(ctx)
	if i := slices.IndexFunc(snapshots, func(s Snapshot) bool { return s.Timestamp == ms }); i >= 0 {
		return snapshots[i], nil
	}
	return Snapshot{}, cmp.Or[error](err,
		sdk.Errorf(sdk.CodeNotFound, "%s has no snapshot %d; outline_snapshot_list shows the timestamps", v.Slug, ms))
}

// Load returns the book that a snapshot holds.
func (v Volume) Load(ctx context.Context, s Snapshot) (*book.Book, error) {
	var b *book.Book
	data, err := os.ReadFile(v.snapshotPath(s.Timestamp))
	if err == nil {
		b, err = book.Parse(data)
	}
	if err != nil && s.seq != 0 {
		if data, err = v.replay(ctx, s.seq); err == nil {
			b, err = book.Parse(data)
		}
	}
	if err != nil {
		return nil, sdk.Errorf(store.CodeUnreadable, "snapshot %d of %s cannot be read (%w); use another", s.Timestamp,
			v.Slug, err)
	}
	return b, nil
}

// TakeSnapshot saves the book as it is. label may be empty.
func (v Volume) TakeSnapshot(ctx context.Context, label string) (Snapshot, error) {
	unlock, err := v.lock(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer unlock()
	if _, err := v.Read(); err != nil {
		return Snapshot{}, err
	}
	return v.snapshot(label)
}

// snapshot copies the book's file. The caller holds the lock.
func (v Volume) snapshot(label string) (Snapshot, error) {
	data, err := os.ReadFile(v.path("json"))
	if err != nil {
		return Snapshot{}, err
	}
	earlier, err := v.snapshotFiles()
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Timestamp: time.Now().UnixMilli(), Label: label, Size: int64(len(data))}
	for ms := range earlier {
		s.Timestamp = max(s.Timestamp, ms+1)
	}
	if err = store.WriteFile(v.snapshotPath(s.Timestamp), data, 0o644); err == nil && label != "" {
		_, err = v.Tag(s, label)
	}
	return s, err
}

// Tag sets a snapshot's label, and returns the file that holds it.
func (v Volume) Tag(s Snapshot, label string) (path string, err error) {
	fields := v.meta(s.Timestamp)
	if fields["label"], err = json.Marshal(label); err != nil {
		return "", err
	}
	data, err := json.MarshalIndent(fields, "", "  ")
	if err != nil {
		return "", err
	}
	path = v.metaPath(s.Timestamp)
	return path, store.WriteFile(path, data, 0o644)
}
