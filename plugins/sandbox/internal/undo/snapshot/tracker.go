package snapshot

import (
	"context"
	"sync"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

const (
	// minWatched is the number of entries below which a whole scan is quick enough.
	minWatched = 500
	// forgetAfter is how long an unused checkout keeps its memory and its watches.
	forgetAfter = 15 * time.Minute
	maxFile     = 64 << 20
)

// A memory is what this process remembers of one checkout between runs.
type memory struct {
	mu    sync.Mutex
	tree  *Tree
	epoch string
	// watcher has seen all that changed since tree was taken, in the folder with this identity.
	watcher  *watcher
	identity string
	// unwatchable says that watching has failed, so it is not tried again.
	unwatchable bool
	forget      *time.Timer
}

var memories sync.Map

// A Tracker takes snapshots of one checkout. Its user holds the checkout's lock
// from [Open] to [Tracker.Close].
type Tracker struct {
	ctx     context.Context
	session *sdk.Session
	top     string
	bounds  limits.Limits
	cache   *cache
	memory  *memory
	// copiesDir is the folder of the [largeCopies].
	copiesDir string
	// gitDir is the checkout's git folder, once it has been needed.
	gitDir string
}

// Open returns the Tracker of the Log's checkout.
func Open(ctx context.Context, s *sdk.Session, log *history.Log, bounds limits.Limits) (*Tracker, error) {
	cache, err := openCache(log)
	if err != nil {
		return nil, err
	}
	found, _ := memories.LoadOrStore(log.Top(), &memory{})
	m := found.(*memory)
	m.mu.Lock()
	if m.epoch != cache.epoch {
		m.tree, m.epoch = nil, cache.epoch
	}
	return &Tracker{
		ctx: ctx, session: s, top: log.Top(), bounds: bounds, cache: cache, memory: m, copiesDir: log.CacheDir() + "/large",
	}, nil
}

// Close ends the use of t.
func (t *Tracker) Close() {
	m := t.memory
	defer m.mu.Unlock()
	if m.forget != nil {
		m.forget.Reset(forgetAfter)
		return
	}
	m.forget = time.AfterFunc(forgetAfter, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.stopWatching()
		m.tree, m.unwatchable = nil, false
	})
}

func (m *memory) stopWatching() {
	m.watcher.close()
	m.watcher = nil
}

// maxFile returns the size of the largest file that is copied into the cache.
func (t *Tracker) maxFile() int64 { return min(maxFile, t.bounds.HistoryBytes()/4) }

func (t *Tracker) maxCopies() int64 { return t.bounds.HistoryBytes() / 2 }

func (t *Tracker) newScan() *scan {
	s := &scan{
		ctx: t.ctx, session: t.session, cache: t.cache, top: t.top, maxFile: t.maxFile(), maxCopies: t.maxCopies(),
	}
	s.copyFreely.Store(freeCopies)
	return s
}

// Take returns a snapshot of the checkout as it is now.
func (t *Tracker) Take() (*Tree, error) {
	err := t.update()
	return t.memory.tree, err
}

func (t *Tracker) update() (err error) {
	m, s := t.memory, t.newScan()
	if identity := disk.Identity(t.top); identity != m.identity {
		m.stopWatching()
		m.identity = identity
	}
	s.changed = m.watcher.take()
	if m.tree == nil {
		// Another process may have left a snapshot. Without one, all is read.
		m.tree, _ = t.cache.tree(t.cache.latest, nil)
		s.changed = nil
	}
	if m.tree == nil {
		s.copyFreely.Store(0)
	} else if m.watcher == nil && !m.unwatchable && m.tree.count >= minWatched {
		m.watcher = newWatcher()
	}
	s.watcher = m.watcher
	tree, err := s.run(m.tree)
	if m.watcher != nil && (err != nil || m.watcher.failed) {
		m.unwatchable = m.watcher.failed
		m.stopWatching()
	}
	if err != nil {
		return err
	}
	m.tree = tree
	if tree.Sum == t.cache.latest {
		return nil
	}
	t.cache.latest = tree.Sum
	return t.cache.saveState()
}

// Load returns an earlier snapshot.
func (t *Tracker) Load(sum history.Sum) (*Tree, error) { return t.cache.tree(sum, t.memory.tree) }

// Collect frees the cache of what neither the newest snapshot nor one of inUse
// needs, if that is worth the time or force is set. With force, the large copies go too.
func (t *Tracker) Collect(inUse []history.Sum, force bool) error {
	if force {
		history.RemoveAll(t.copiesDir)
	}
	if !force && !t.cache.isWasteful(t.maxCopies()) {
		return nil
	}
	var trees []*Tree
	if t.memory.tree != nil {
		trees = append(trees, t.memory.tree)
	}
	for _, sum := range append(inUse, t.cache.latest) {
		if tree, err := t.Load(sum); err == nil {
			trees = append(trees, tree)
		}
	}
	err := t.cache.collect(trees)
	t.memory.epoch = t.cache.epoch
	return err
}
