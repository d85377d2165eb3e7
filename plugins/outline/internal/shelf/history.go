package shelf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk/store"
)

const changelog = "changelog.json"

// An Entry is one change in a book's history.
type Entry struct {
	NodeID string `json:"node_id"`
	Action string `json:"action"`
	// Before and After hold the node as JSON.
	Before book.Optional `json:"before"`
	After  book.Optional `json:"after"`
	Time   Time          `json:"timestamp"`
}

// A Time is stored to the millisecond.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return json.Marshal(book.FormatTime(t.Time)) }

// History returns the entries of the changelog and of the event database,
// oldest first. With an error it still returns all that could be read.
func (v Volume) History(ctx context.Context) ([]Entry, error) {
	data, err := os.ReadFile(v.path(changelog))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	items, whole := salvage(data)
	entries := make([]Entry, 0, len(items))
	for _, item := range items {
		var entry Entry
		if json.Unmarshal(item, &entry) != nil {
			whole = false
			continue
		}
		entries = append(entries, entry)
	}
	if !whole {
		err = fmt.Errorf("%s is damaged, so entries may be missing", v.path(changelog))
	}
	events, eventsErr := v.eventHistory(ctx)
	entries = append(entries, events...)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time.Time) })
	return entries, errors.Join(err, eventsErr)
}

// salvage returns the items of a JSON array, up to any damage.
func salvage(data []byte) (items []json.RawMessage, whole bool) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	if first, _ := decoder.Token(); first != json.Delim('[') {
		return nil, len(data) == 0
	}
	for decoder.More() {
		var item json.RawMessage
		if decoder.Decode(&item) != nil {
			return items, false
		}
		items = append(items, item)
	}
	_, err := decoder.Token()
	return items, err == nil && !decoder.More()
}

// log adds changes to the changelog. The caller holds the lock.
func (v Volume) log(changes []book.Change) error {
	if len(changes) == 0 {
		return nil
	}
	now := Time{time.Now()}
	entries := make([]Entry, len(changes))
	for i, c := range changes {
		entries[i] = Entry{c.NodeID, c.Action, book.Optional(c.Before.JSON()), book.Optional(c.After.JSON()), now}
	}
	added, err := json.MarshalIndent(entries, "", "  ")
	if err != nil {
		return err
	}
	if v.extend(added) == nil {
		return nil
	}
	return v.rewrite(added)
}

// extend joins the array added to the changelog's in one write, whatever its
// length. It fails unless the file ends as a whole, indented array does.
func (v Volume) extend(added []byte) error {
	const ending = "\n  }\n]"
	dir, err := os.OpenRoot(v.dir)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	f, err := dir.OpenFile(filepath.Base(v.path(changelog)), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	tail := make([]byte, len(ending))
	if _, err := f.ReadAt(tail, info.Size()-int64(len(tail))); err != nil || string(tail) != ending {
		return cmp.Or(err, errors.New("the changelog has another ending"))
	}
	_, err = f.WriteAt(append([]byte(","), added[1:]...), info.Size()-int64(len("\n]")))
	return err
}

// rewrite replaces the changelog with its entries and those of the array
// added. If it was damaged, as by a write cut short, a copy stays beside it.
func (v Volume) rewrite(added []byte) error {
	data, err := os.ReadFile(v.path(changelog))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	items, whole := salvage(data)
	if !whole {
		if err := store.WriteFile(v.path(fmt.Sprintf("changelog.%d.damaged", time.Now().UnixMilli())), data,
			0o644); err != nil {
			return err
		}
	}
	more, _ := salvage(added)
	if data, err = json.MarshalIndent(append(items, more...), "", "  "); err != nil {
		return err
	}
	return store.WriteFile(v.path(changelog), data, 0o644)
}
