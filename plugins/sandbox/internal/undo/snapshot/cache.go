package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync/atomic"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// A cache is a folder of objects, each named by its SHA-256: the contents of
// files, and Trees. All processes share it, under the checkout's lock.
//
// Objects are not synced to the disk, so they survive a kill but perhaps not a
// power cut. One that is cut short is noticed, and saved again.
type cache struct {
	dir string
	// epoch changes whenever objects are deleted. A Tree from another epoch may
	// refer to some that have gone.
	epoch string
	// latest is the newest snapshot of the whole checkout.
	latest history.Sum
	// kept is what the last collection left, and added what has come since.
	keptBytes, keptCount   int64
	addedBytes, addedCount atomic.Int64
}

// cacheVersion numbers the formats of the cache. It is in the folder's name.
const cacheVersion = "1"

func openCache(log *history.Log) (*cache, error) {
	c := &cache{dir: log.CacheDir() + "/" + cacheVersion}
	data, _ := os.ReadFile(c.dir + "/state")
	reader := codec.NewReader(data)
	c.describe(reader)
	if reader.Finish() == nil {
		return c, nil
	}
	c = &cache{dir: c.dir, epoch: rand.Text()}
	return c, os.MkdirAll(c.dir, 0o700)
}

func (c *cache) describe(coder *codec.Codec) {
	addedBytes, addedCount := c.addedBytes.Load(), c.addedCount.Load()
	coder.String(&c.epoch)
	coder.Fixed(c.latest[:])
	for _, number := range []*int64{&c.keptBytes, &c.keptCount, &addedBytes, &addedCount} {
		codec.Int(coder, number)
	}
	c.addedBytes.Store(addedBytes)
	c.addedCount.Store(addedCount)
}

// saveState writes in place, since replacing a file makes some file systems wait for the disk.
func (c *cache) saveState() error {
	writer := codec.NewWriter()
	c.describe(writer)
	f, err := os.OpenFile(c.dir+"/state", os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(writer.Data())
	return cmp.Or(err, f.Truncate(int64(len(writer.Data()))), f.Close())
}

func (c *cache) path(sum history.Sum) string { return c.dir + "/" + hex.EncodeToString(sum[:]) }

func (c *cache) has(sum history.Sum, size int64) bool {
	stamp := disk.StampOf(c.path(sum))
	return stamp.Inode != 0 && stamp.Size == size
}

func (c *cache) size() int64 { return c.keptBytes + c.addedBytes.Load() }

// put stores content, and returns the sum and size of what it read.
func (c *cache) put(ctx context.Context, content io.Reader) (sum history.Sum, size int64, err error) {
	f, err := os.CreateTemp(c.dir, "new")
	if err != nil {
		return sum, 0, err
	}
	hash := sha256.New()
	size, err = history.Copy(ctx, io.MultiWriter(f, hash), content)
	hash.Sum(sum[:0])
	if err = cmp.Or(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), c.path(sum))
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return sum, 0, err
	}
	c.addedBytes.Add(size)
	c.addedCount.Add(1)
	return sum, size, nil
}

// putTree stores a folder's entries, whose own Trees are stored already.
func (c *cache) putTree(ctx context.Context, entries []Entry) (*Tree, error) {
	writer := codec.NewWriter()
	codec.List(writer, &entries, describeEntry)
	tree := &Tree{Entries: entries, Sum: sha256.Sum256(writer.Data())}
	tree.countAll()
	if c.has(tree.Sum, int64(len(writer.Data()))) {
		return tree, nil
	}
	_, _, err := c.put(ctx, bytes.NewReader(writer.Data()))
	return tree, err
}

func (t *Tree) countAll() {
	t.count = len(t.Entries)
	for i := range t.Entries {
		if entry := &t.Entries[i]; entry.Tree != nil {
			t.count, t.uncopied = t.count+entry.Tree.count, t.uncopied+entry.Tree.uncopied
		} else if entry.NeedsHolding() {
			t.uncopied++
		}
	}
}

// tree returns the Tree with the given sum. It reads only the folders that
// differ from those of like, which may be nil.
func (c *cache) tree(sum history.Sum, like *Tree) (*Tree, error) {
	if like != nil && like.Sum == sum {
		return like, nil
	}
	data, err := os.ReadFile(c.path(sum))
	if err != nil {
		return nil, err
	}
	tree := &Tree{Sum: sum}
	reader := codec.NewReader(data)
	codec.List(reader, &tree.Entries, describeEntry)
	if sha256.Sum256(data) != sum || reader.Finish() != nil {
		_ = os.Remove(c.path(sum))
		return nil, codec.ErrMalformed
	}
	for i := range tree.Entries {
		entry := &tree.Entries[i]
		if entry.isCopied() && !c.has(entry.Sum, entry.Stamp.Size) {
			entry.Recent = true // so that the next scan copies it again
		}
		if !entry.isEntered() {
			continue
		}
		var similar *Tree
		if twin := like.find(entry.Name); twin != nil {
			similar = twin.Tree
		}
		if entry.Tree, err = c.tree(entry.Sum, similar); err != nil {
			return nil, err
		}
	}
	tree.countAll()
	return tree, nil
}

// isWasteful reports whether enough has been added to be worth a collection.
func (c *cache) isWasteful(limit int64) bool {
	added := c.addedBytes.Load()
	return added > max(limit/16, c.keptBytes/4) || c.addedCount.Load() > max(2000, c.keptCount)
}

// collect deletes the objects that none of trees needs.
func (c *cache) collect(trees []*Tree) error {
	needed := map[string]bool{"state": true}
	need := func(sum history.Sum) { needed[hex.EncodeToString(sum[:])] = true }
	for _, tree := range trees {
		need(tree.Sum)
		tree.Walk("", func(_ string, entry *Entry) {
			if entry.isCopied() || entry.isEntered() {
				need(entry.Sum)
			}
		})
	}
	c.epoch, c.keptBytes, c.keptCount = rand.Text(), 0, 0
	c.addedBytes.Store(0)
	c.addedCount.Store(0)
	// The epoch changes first, in case of a kill. On a full disk that can fail.
	if c.saveState() != nil {
		_ = os.Remove(c.dir + "/state")
	}
	objects, err := os.ReadDir(c.dir)
	for _, object := range objects {
		path := c.dir + "/" + object.Name()
		if !needed[object.Name()] {
			_ = os.Remove(path)
			continue
		}
		c.keptBytes += disk.StampOf(path).Size
		c.keptCount++
	}
	return cmp.Or(err, c.saveState())
}
