package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

// corpus returns a World whose folder is Go's own src/, committed as a
// repository. The folder is kept for later runs, and must be left as it is.
func corpus(b *testing.B) *rig.World {
	w := rig.New(b)
	cache, err := os.UserCacheDir()
	w.Must(err)
	// It lies outside this repository, so that no ignore file of ours applies.
	dir := filepath.Join(cache, "lds-bench", fmt.Sprintf("%s-x%d", w.Run("go", "env", "GOVERSION"), *scale))
	if _, err := os.Stat(dir); err == nil {
		return w.In(dir)
	}
	w.Must(os.MkdirAll(filepath.Dir(dir), 0o755))
	unfinished, err := os.MkdirTemp(filepath.Dir(dir), "new")
	w.Must(err)
	sources := os.DirFS(filepath.Join(w.Run("go", "env", "GOROOT"), "src"))
	w.Must(os.CopyFS(unfinished, sources))
	for i := 1; i < *scale; i++ {
		w.Must(os.CopyFS(filepath.Join(unfinished, fmt.Sprint("copy", i)), sources))
	}
	repo := w.In(unfinished)
	repo.Git("init", "-q")
	repo.Git("config", "gc.auto", "0")
	repo.Git("add", "-A")
	for i := range 30 {
		repo.Git("commit", "-q", "--allow-empty", "-m", fmt.Sprint("Commit ", i))
	}
	repo.Git("gc", "-q")
	w.Must(os.Rename(unfinished, dir))
	return w.In(dir)
}

// filesystemServer starts @modelcontextprotocol/server-filesystem on the World's folder.
func filesystemServer(b *testing.B, w *rig.World) *rig.Agent {
	return w.Connect("node", rig.NPM(b, ".bin/mcp-server-filesystem"), w.Dir)
}

// gitServer starts @cyanheads/git-mcp-server. Its tools take the repository as path.
func gitServer(b *testing.B, w *rig.World) *rig.Agent {
	w = w.In(w.Home) // it writes logs where it runs
	w.Setenv("MCP_TRANSPORT_TYPE", "stdio")
	return w.Connect("node", rig.NPM(b, ".bin/git-mcp-server"))
}
