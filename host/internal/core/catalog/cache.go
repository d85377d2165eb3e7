package catalog

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk/store"
)

// maxCacheAge is how long a cache file is kept after it was written.
const maxCacheAge = 30 * 24 * time.Hour

// cacheInputs lists the variables and files whose change invalidates a cached answer.
// The plugin's binary and the settings are part of the answer's key instead.
type cacheInputs struct {
	Env   map[string]string      `json:"env,omitempty"` // hashed, as values may be secret
	Files map[string]stamp.Stamp `json:"files,omitempty"`
}

func observe(env, files []string) cacheInputs {
	in := cacheInputs{Env: map[string]string{}, Files: map[string]stamp.Stamp{}}
	for _, name := range env {
		in.Env[name] = store.Key(os.Getenv(name))
	}
	for _, path := range files {
		in.Files[path] = stamp.Of(path)
	}
	return in
}

func (in cacheInputs) unchanged() bool {
	for name, value := range in.Env {
		if store.Key(os.Getenv(name)) != value {
			return false
		}
	}
	for path, was := range in.Files {
		if stamp.Of(path) != was {
			return false
		}
	}
	return true
}

// settledBefore reports whether no file has changed since t. If one has, an
// answer begun at t may describe the file as it was.
func (in cacheInputs) settledBefore(t time.Time) bool {
	for _, s := range in.Files {
		if s.ChangedSince(t) {
			return false
		}
	}
	return true
}

// A cache keeps plugins' answers on disk. Losing it costs only time, so its errors are ignored.
// Every tool in an answer has been checked. A file has a line of JSON, and then the answer as the
// protocol encodes it.
type cache struct{ dir string }

// path ends in the number of the format.
func (c cache) path(key string) string { return filepath.Join(c.dir, key+".answer3") }

// A header is a file's first line. Size is that of the answer, since one that was cut short could still be read.
type header struct {
	Inputs cacheInputs `json:"inputs"`
	Size   int         `json:"size"`
	// LeftOut says which tools were taken out of a manifest, and why.
	LeftOut []string `json:"left_out,omitempty"`
}

func (c cache) get(key string, answer proto.Message) (header, bool) {
	content, _ := os.ReadFile(c.path(key))
	line, data, _ := bytes.Cut(content, []byte("\n"))
	var h header
	isWhole := json.Unmarshal(line, &h) == nil && h.Size == len(data)
	return h, isWhole && h.Inputs.unchanged() && proto.Unmarshal(data, answer) == nil
}

func (c cache) put(key string, h header, answer proto.Message) {
	if data, err := proto.Marshal(answer); err == nil {
		h.Size = len(data)
		line, _ := json.Marshal(h)
		_ = store.WriteFile(c.path(key), slices.Concat(line, []byte("\n"), data), 0o600)
	}
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxCacheAge {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}

// keyOf names the answer that depends on parts.
func keyOf(parts ...any) string {
	data, _ := json.Marshal(parts)
	return store.Key(string(data))
}
