package seen

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

const (
	// maxFiles bounds the files that are remembered for one agent.
	maxFiles = 20_000
	// keepFor is how long the file of an agent that was killed stays.
	keepFor = 30 * 24 * time.Hour
)

// A memory is what one agent has seen. Each note is also added to a file, so that
// it outlasts the plugin's process. A note that is lost only makes a write be refused.
type memory struct {
	path     string
	versions map[string]Version
	// notes counts those in the file.
	notes int
}

var (
	mu      sync.Mutex
	byOwner = map[string]*memory{}
)

type note struct {
	path string
	Version
}

func (n *note) describe(c *codec.Codec) {
	c.String(&n.path)
	c.Fixed(n.Sum[:])
	codec.Int(c, &n.Size)
	codec.Int(c, &n.Modified)
}

// memoryOf returns the agent's memory. The caller holds mu.
func memoryOf(s *sdk.Session) *memory {
	// The folder's name ends in the number of the format.
	dir := filepath.Join(s.StateDir, "sandbox", "seen1")
	// A later agent may get the same name.
	path := filepath.Join(dir, fmt.Sprintf("%s-%x", s.Owner, s.OwnerStarted.Unix()))
	if m := byOwner[s.Owner]; m != nil && m.path == path {
		return m
	}
	m := &memory{path: path, versions: map[string]Version{}}
	byOwner[s.Owner] = m
	data, err := os.ReadFile(path)
	if err != nil {
		removeOld(dir)
	}
	reader := codec.NewReader(data)
	for reader.More() {
		var n note
		if n.describe(reader); !reader.Failed() {
			m.versions[n.path] = n.Version
			m.notes++
		}
	}
	if reader.Failed() {
		m.rewrite()
	}
	return m
}

func removeOld(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (m *memory) rewrite() {
	writer := codec.NewWriter()
	for path, version := range m.versions {
		(&note{path, version}).describe(writer)
	}
	m.notes = len(m.versions)
	_ = store.WriteFile(m.path, writer.Data(), 0o600)
}

func (m *memory) add(n note) {
	if m.notes++; m.notes > 2*maxFiles {
		m.rewrite()
		return
	}
	if m.notes == 1 {
		_ = os.MkdirAll(filepath.Dir(m.path), 0o700)
	}
	writer := codec.NewWriter()
	n.describe(writer)
	if f, err := os.OpenFile(m.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = f.Write(writer.Data())
		_ = f.Close()
	}
}

// Note records that the agent knows this version of the file at path.
func Note(s *sdk.Session, path string, version Version) {
	mu.Lock()
	defer mu.Unlock()
	m := memoryOf(s)
	if known, ok := m.versions[path]; ok && known == version {
		return
	}
	for other := range m.versions {
		if len(m.versions) < maxFiles {
			break
		}
		delete(m.versions, other)
	}
	m.versions[path] = version
	m.add(note{path, version})
}

func lookUp(s *sdk.Session, path string) (Version, bool) {
	mu.Lock()
	defer mu.Unlock()
	version, ok := memoryOf(s).versions[path]
	return version, ok
}

// Forget drops what is remembered for an agent that has gone.
func Forget(owner string) {
	mu.Lock()
	defer mu.Unlock()
	if m := byOwner[owner]; m != nil {
		_ = os.Remove(m.path)
	}
	delete(byOwner, owner)
}
