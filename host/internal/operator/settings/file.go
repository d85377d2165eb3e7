package settings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A File is a settings file, and what it should hold. Its path is absolute.
type File struct {
	Path  string
	Edits []Edit
}

// Read returns the text of a file, and whether there is one.
func Read(path string) (text string, exists bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return string(data), true, err
}

// Write replaces the text of a file. A link, as into a folder of dotfiles, stays a link. A new JSON or TOML file is
// for the user alone, since the client may go on to keep its keys there.
func Write(path, text string) error {
	mode := fs.FileMode(0o644)
	if extension := filepath.Ext(path); extension == ".json" || extension == ".toml" {
		mode = 0o600
	}
	return store.WriteFile(roots.Real(path), []byte(text), mode)
}
