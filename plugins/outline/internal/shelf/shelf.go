// Package shelf keeps books, their history and their snapshots in one folder,
// which any number of processes may share.
//
//   - SLUG.json is the book. It is replaced whole, and keeps unknown fields.
//   - SLUG.snap.MS.json and .meta.json are a snapshot and its label.
//   - SLUG.changelog.json is the history, and is appended to in place. If it is cut short,
//     its whole entries are still shown. The next edit repairs it, and keeps the original
//     as SLUG.changelog.MS.damaged.
//   - SLUG.events.db has outline-mcp's snapshots, and its history from 0.11 on. It is only read.
package shelf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// Dir returns the shelf's folder, which may not exist yet.
func Dir() string {
	return roots.Abs("", cmp.Or(os.Getenv("LDS_OUTLINE_SHELF_DIR"), "~/.config/outline-mcp/books"))
}

// A Volume is the files of one book.
type Volume struct {
	Slug string
	dir  string
}

// List returns the books on the shelf, by slug.
func List() (volumes []Volume, err error) {
	dir := Dir()
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if slug, ok := strings.CutSuffix(entry.Name(), ".json"); ok && isStem(slug) && !entry.IsDir() {
			volumes = append(volumes, Volume{slug, dir})
		}
	}
	slices.SortFunc(volumes, func(a, b Volume) int { return cmp.Compare(a.Slug, b.Slug) })
	return volumes, err
}

func isStem(slug string) bool { return slug != "" && !strings.ContainsAny(slug, "./\x00") }

// Open returns the book with the given slug.
func Open(slug string) (Volume, error) {
	v := (Volume{slug, Dir()})
	if isStem(slug) {
		if info, err := os.Stat(v.path("json")); err == nil && info.Mode().IsRegular() {
			return v, nil
		}
	}
	return Volume{}, sdk.Errorf(sdk.CodeNotFound, "no book %q is on the shelf; outline_shelf lists them",
		clip.Line(slug, 200))
}

// Find returns the book that ref names: by its slug or else by its number in [List], from 1.
func Find(ref string) (Volume, error) {
	v, missing := Open(ref)
	if number, err := strconv.Atoi(ref); missing != nil && err == nil {
		volumes, err := List()
		if err != nil || number < 1 || number > len(volumes) {
			return Volume{}, cmp.Or(err, missing)
		}
		return volumes[number-1], nil
	}
	return v, missing
}

// Create puts b on the shelf under a slug that the caller has checked.
func Create(ctx context.Context, slug string, b *book.Book) error {
	v := Volume{slug, Dir()}
	unlock, err := v.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Lstat(v.path("json")); err == nil {
		return sdk.Errorf(sdk.CodeAlreadyExists, "the book %q already exists; select it, or choose another slug", slug)
	}
	return v.save(b)
}

func (v Volume) path(suffix string) string { return filepath.Join(v.dir, v.Slug+"."+suffix) }

func (v Volume) lock(ctx context.Context) (unlock func(), err error) {
	return store.Lock(ctx, filepath.Join(v.dir, "."+v.Slug+".lock"))
}

// latest is the book last read or written, which spares parsing it again. It
// is matched by content, so it cannot be stale.
var latest atomic.Pointer[parsed]

type parsed struct {
	data []byte
	book *book.Book
}

// Read returns the book, which the caller must not change.
func (v Volume) Read() (*book.Book, error) {
	data, err := os.ReadFile(v.path("json"))
	if err != nil {
		return nil, err
	}
	if last := latest.Load(); last != nil && bytes.Equal(last.data, data) {
		return last.book, nil
	}
	b, err := book.Parse(data)
	if err != nil {
		return nil, sdk.Errorf(store.CodeUnreadable, "%s is damaged (%w); fix it, or use outline_snapshot_restore",
			v.path("json"), err)
	}
	latest.Store(&parsed{data, b})
	return b, nil
}

func (v Volume) save(b *book.Book) error {
	data := b.Encode()
	latest.Store(&parsed{data, b})
	return store.WriteFile(v.path("json"), data, 0o644)
}

// A Receipt tells what else came of a change that was saved.
type Receipt struct {
	// Backup is the timestamp of the snapshot that was taken first, or 0.
	Backup int64
	// Warning is why the history lacks the change, or nil.
	Warning error
}

// Edit lets change alter the book, then saves it and adds to its history, all
// under the book's lock. If change fails, nothing is written.
func (v Volume) Edit(ctx context.Context, change func(*book.Book) error) (Receipt, error) {
	return v.edit(ctx, "", change)
}

// Overwrite is Edit for a change that replaces everything. It first takes a
// snapshot with the given label, and so it can replace a damaged book too.
func (v Volume) Overwrite(ctx context.Context, label string, change func(*book.Book) error) (Receipt, error) {
	return v.edit(ctx, label, change)
}

func (v Volume) edit(ctx context.Context, backup string, change func(*book.Book) error) (r Receipt, err error) {
	unlock, err := v.lock(ctx)
	if err != nil {
		return r, err
	}
	defer unlock()
	b, err := v.Read()
	if err != nil {
		if backup == "" || sdk.AsError(err).Code != store.CodeUnreadable {
			return r, err
		}
		b = book.New(v.Slug, book.DefaultDepth)
	}
	b = b.Clone()
	if err := change(b); err != nil {
		return r, err
	}
	if backup != "" {
		snapshot, err := v.snapshot(backup)
		if err != nil {
			return r, err
		}
		r.Backup = snapshot.Timestamp
	}
	if err := v.save(b); err != nil {
		return r, err
	}
	r.Warning = v.log(b.Changes())
	return r, nil
}
