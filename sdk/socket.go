package sdk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// removeSocketDir removes the sockets in dir, and then dir if that empties it.
// An open connection outlives its socket's name, and no new one can be made.
func removeSocketDir(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSocket {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
