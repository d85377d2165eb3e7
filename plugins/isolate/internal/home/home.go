// Package home keeps the home folder that a project's confined code has in place of the user's.
//
// It lasts from run to run. It has copies of the user's settings without their credentials, and caches that start
// with links into the user's. Confined code can put anything in it, so this package reaches it only through an
// os.Root, and never opens a file that it finds there.
package home

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk/store"
)

// Folder is the folder, in lds's cache folder, that holds the homes of all projects.
const Folder = "isolate"

// A Home is one project's, open for one run.
type Home struct {
	// Dir is where it is on disk.
	Dir string
	// Mounted means that the code sees it at the path of the user's home. Otherwise HOME names Dir.
	Mounted bool

	user   User
	root   *os.Root
	lock   *os.File
	file   store.File[record]
	record record
	saved  map[string]string
}

// A record is what is known about a home. It lies beside the home, where confined code cannot change it.
type record struct {
	Project string `json:"project"`
	// Stamps says, for each thing that was copied or linked, how its sources stood then.
	Stamps map[string]string `json:"stamps"`
}

func recordIn(dir string) store.File[record] {
	return store.File[record]{Path: filepath.Join(dir, "about.json"), Version: 1}
}

// Open returns the home of the project at the given path, and makes it if need be. It cannot be freed until Close.
func Open(cacheDir, project string, user User, mounted bool) (*Home, error) {
	// Links in a home hold the paths that the code sees, so the two kinds are kept apart.
	dir := filepath.Join(cacheDir, Folder, store.Key(fmt.Sprint(project, mounted)))
	h := &Home{Dir: filepath.Join(dir, "home"), Mounted: mounted, user: user, file: recordIn(dir)}
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return nil, err
	}
	var err error
	if h.lock, err = lock(dir, unix.LOCK_SH); err != nil {
		return nil, err
	}
	if info, err := os.Stat(h.Dir); err == nil && info.Mode().Perm() != 0o700 {
		_ = os.Chmod(h.Dir, 0o700) // the code has changed it
	}
	if h.root, err = os.OpenRoot(h.Dir); err != nil {
		return nil, errors.Join(err, h.lock.Close())
	}
	h.record, _ = h.file.Read() // without it, everything is copied again
	h.saved = maps.Clone(h.record.Stamps)
	if h.record.Stamps == nil {
		h.record = record{Project: project, Stamps: map[string]string{}}
	}
	return h, nil
}

func lock(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Close ends the run's use of the home.
func (h *Home) Close() {
	_ = h.root.Close()
	_ = h.lock.Close()
}

// Path returns the path under which the code finds a file of the home.
func (h *Home) Path(name string) string {
	if h.Mounted {
		return filepath.Join(h.user.Home, name)
	}
	return filepath.Join(h.Dir, name)
}

// Furnish brings the settings and the caches up to date, for a run that starts in dir in the checkout top.
// What cannot be copied is left out: a tool then downloads it, or uses its defaults.
func (h *Home) Furnish(top, dir string) {
	h.copySettings(top)
	h.warmCaches(top, dir)
	if !maps.Equal(h.saved, h.record.Stamps) {
		_ = h.file.Write(h.record) // a full disk must not stop the run that would free it
	}
}

// changed reports whether the files at paths differ from when it was last asked under this key.
func (h *Home) changed(key string, paths ...string) bool {
	var stamps strings.Builder
	for _, path := range paths {
		fmt.Fprint(&stamps, stamp.Of(path))
	}
	before := h.record.Stamps[key]
	h.record.Stamps[key] = stamps.String()
	return before != stamps.String()
}

// Place makes sure that name is a folder, or else a file, and that no link is on the way to it. Something can then
// be mounted there.
func (h *Home) Place(name string, isDir bool) error {
	if parent := filepath.Dir(name); parent != "." {
		if err := h.Place(parent, true); err != nil {
			return err
		}
	}
	info, err := h.root.Lstat(name)
	switch {
	case err == nil && isDir && info.IsDir() && info.Mode()&0o700 != 0o700:
		return h.root.Chmod(name, 0o700)
	case err == nil && (isDir && info.IsDir() || !isDir && info.Mode().IsRegular()):
		return nil
	case err == nil:
		if err := h.root.Rename(name, name+".moved-"+rand.Text()); err != nil {
			return err
		}
	}
	if isDir {
		return h.root.MkdirAll(name, 0o700)
	}
	return h.write(name, strings.NewReader(""), 0o600)
}

const reservedKey = "reserved "

// Reserve makes a folder on which one of the user's is to be mounted, and remembers that it is not the code's own.
func (h *Home) Reserve(name string) error {
	if h.record.Stamps[reservedKey+name] == "" {
		h.record.Stamps[reservedKey+name] = "yes"
		_ = h.file.Write(h.record) // a full disk must not stop the run that would free it
	}
	return h.Place(name, true)
}

// Reserved returns the names that any run has given to Reserve.
func (h *Home) Reserved() (names []string) {
	for key := range h.record.Stamps {
		if name, ok := strings.CutPrefix(key, reservedKey); ok {
			names = append(names, name)
		}
	}
	return names
}

// Link makes name a link to target, in place of any file there. A folder stays.
func (h *Home) Link(name, target string) {
	if now, _ := h.root.Readlink(name); now == target {
		return
	}
	_ = h.root.MkdirAll(filepath.Dir(name), 0o700)
	_ = h.root.Remove(name)
	_ = h.root.Symlink(target, name) // the run's output will show what is missing
}

// write replaces a file in one step, since other runs may be reading it.
func (h *Home) write(name string, content io.Reader, mode os.FileMode) error {
	_ = h.root.MkdirAll(filepath.Dir(name), 0o700) // the next step reports a fault
	temp := name + ".new-" + rand.Text()
	file, err := h.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = h.root.Rename(temp, name)
	}
	if err != nil {
		_ = h.root.Remove(temp)
	}
	return err
}

// readFile returns the text of a regular file of at most 64 MiB, or "".
func readFile(path string) string {
	const limit = 64 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimPrefix(string(data), "\ufeff")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
