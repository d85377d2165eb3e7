package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
)

// A Stored is a project's home on disk.
type Stored struct {
	Project string `json:"project"`
	Dir     string `json:"dir"`
	Bytes   int64  `json:"bytes"`
}

// List returns the homes of all projects, and what each takes on disk.
func List(cacheDir string) []Stored {
	all := []Stored{}
	entries, _ := os.ReadDir(filepath.Join(cacheDir, Folder)) // there is none before the first run
	for _, entry := range entries {
		stored := Stored{Dir: filepath.Join(cacheDir, Folder, entry.Name())}
		about, _ := recordIn(stored.Dir).Read() // a home without a record is still listed, so that it can be freed
		stored.Project = about.Project
		_ = filepath.WalkDir(stored.Dir, func(path string, _ fs.DirEntry, _ error) error {
			var st unix.Stat_t
			if unix.Lstat(path, &st) == nil {
				stored.Bytes += st.Blocks * 512
			}
			return nil
		})
		all = append(all, stored)
	}
	return all
}

// ErrInUse means that confined code is running with a home.
var ErrInUse = errors.New("a command is running with it")

// Free removes a home. The project's next run starts a new one.
func (s Stored) Free() error {
	held, err := lock(s.Dir, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrInUse
	} else if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	keeper.RemoveAll(s.Dir)
	if exists(s.Dir) {
		return errors.New("some of its files could not be removed")
	}
	return nil
}
