package private

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/internal/stamp"
)

const (
	// maxFile bounds, in bytes, a file of git's that is read whole.
	maxFile = 256 << 20
	// maxListed bounds the files that one walk finds.
	maxListed = 200_000
)

var errLocked = errors.New("git has it locked")

// A fileSystem is an *os.Root for a private folder, which no link can lead out of.
type fileSystem interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Lstat(name string) (fs.FileInfo, error)
	MkdirAll(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
	RemoveAll(name string) error
}

// trusted is the fileSystem of a real git folder, whose links are the user's own.
type trusted string

func (t trusted) path(name string) string { return filepath.Join(string(t), name) }

func (t trusted) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(t.path(name), flag, perm)
}
func (t trusted) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(t.path(name)) }
func (t trusted) MkdirAll(name string, perm fs.FileMode) error {
	return os.MkdirAll(t.path(name), perm)
}
func (t trusted) Rename(from, to string) error { return os.Rename(t.path(from), t.path(to)) }
func (t trusted) Remove(name string) error     { return os.Remove(t.path(name)) }
func (t trusted) RemoveAll(name string) error  { return os.RemoveAll(t.path(name)) }

// A tree is a folder of git's, real or private. It notes all that is read from it.
type tree struct {
	fs fileSystem
	// base is where fs is, and dir the folder's path from there.
	base, dir string
	seen      sightings
}

// sightings are the stamps that files and folders had when they were read.
type sightings map[string]stamp.Stamp

func (s sightings) note(path string) stamp.Stamp {
	now := stamp.Of(path)
	if _, known := s[path]; !known {
		s[path] = now
	}
	return now
}

// hold reports whether all is as it was. A stamp that was too new when it was taken may hide a change.
func (s sightings) hold(taken time.Time) bool {
	for path, was := range s {
		if was.ChangedSince(taken) || stamp.Of(path) != was {
			return false
		}
	}
	return len(s) > 0
}

// trim forgets each missing file whose folder is noted, since making the file changes the folder.
func (s sightings) trim() {
	var implied []string
	for path, was := range s {
		if _, hasFolder := s[filepath.Dir(path)]; hasFolder && was == (stamp.Stamp{}) {
			implied = append(implied, path)
		}
	}
	for _, path := range implied {
		delete(s, path)
	}
}

func (t tree) sub(dir string) tree {
	t.dir = t.name(dir)
	return t
}

func (t tree) name(name string) string { return filepath.Join(t.dir, name) }
func (t tree) path(name string) string { return filepath.Join(t.base, t.dir, name) }

func (t tree) has(name string) bool {
	t.seen.note(t.path(name))
	_, err := t.fs.Lstat(t.name(name))
	return err == nil
}

// open opens a regular file. A FIFO in its place does not make it wait.
func (t tree) open(name string) (*os.File, fs.FileInfo, error) {
	file, err := t.fs.OpenFile(t.name(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

func (t tree) readWithInfo(name string) (string, fs.FileInfo, error) {
	t.seen.note(t.path(name))
	file, info, err := t.open(name)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = file.Close() }()
	if info.Size() > maxFile {
		return "", nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EFBIG}
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	_, err = io.Copy(&text, io.LimitReader(file, info.Size()))
	return text.String(), info, err
}

// holds reports whether a file has exactly that text. It is cheaper than reading a large one whole.
func (t tree) holds(name, text string) (fs.FileInfo, bool) {
	file, info, err := t.open(name)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	if info.Size() != int64(len(text)) {
		return nil, false
	}
	for buffer := make([]byte, 64<<10); text != ""; {
		n, _ := file.Read(buffer)
		if n == 0 || n > len(text) || string(buffer[:n]) != text[:n] {
			return nil, false
		}
		text = text[n:]
	}
	return info, true
}

// read returns the text of a file, or "" if there is none that can be read.
func (t tree) read(name string) string {
	text, _, _ := t.readWithInfo(name)
	return text
}

func (t tree) line(name string) string { return strings.TrimSpace(t.read(name)) }

// tail returns the last whole lines of a file that fit in size bytes.
func (t tree) tail(name string, size int64) string {
	file, info, err := t.open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, min(size, info.Size()))
	n, _ := file.ReadAt(data, info.Size()-int64(len(data)))
	text := string(data[:n])
	if info.Size() > size {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func (t tree) list(dir string) []fs.DirEntry {
	t.seen.note(t.path(dir))
	file, err := t.fs.OpenFile(t.name(dir), os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	entries, _ := file.ReadDir(maxListed)
	return entries
}

// walk returns the names of all but the folders below dir.
func (t tree) walk(dir string) (names []string) {
	for _, entry := range t.list(dir) {
		name := filepath.Join(dir, entry.Name())
		if !entry.IsDir() {
			names = append(names, name)
		} else if len(names) < maxListed {
			names = append(names, t.walk(name)...)
		}
	}
	return names
}

// A lock is git's lock on a file, which holds the file's next content.
type lock struct {
	tree
	target string
	file   *os.File
}

// lock takes git's lock on a file. It fails with errLocked if git has that.
func (t tree) lock(name string) (*lock, error) {
	return t.begin(name, name+".lock", 0o666)
}

func (t tree) begin(name, temp string, perm fs.FileMode) (*lock, error) {
	create := func() (*os.File, error) {
		return t.fs.OpenFile(t.name(temp), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	}
	file, err := create()
	if errors.Is(err, fs.ErrNotExist) && t.fs.MkdirAll(filepath.Dir(t.name(name)), 0o777) == nil {
		file, err = create()
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, errLocked
	}
	if err != nil {
		return nil, err
	}
	return &lock{tree: t.sub(temp), target: t.name(name), file: file}, nil
}

// commit gives the file its new content, and frees the lock. A zero time is the present.
func (l *lock) commit(text string, modified time.Time) error {
	_, err := l.file.WriteString(text)
	if err == nil && !modified.IsZero() {
		err = setModified(l.file, modified)
	}
	if err = errors.Join(err, l.file.Close()); err == nil {
		// An empty folder may be left where a ref's namesakes were.
		if info, missing := l.fs.Lstat(l.target); missing == nil && info.IsDir() {
			_ = l.fs.Remove(l.target)
		}
		err = l.fs.Rename(l.dir, l.target)
	}
	if err == nil {
		l.file = nil
	}
	return err
}

func setModified(file *os.File, modified time.Time) error {
	at := syscall.NsecToTimeval(modified.UnixNano())
	return syscall.Futimes(int(file.Fd()), []syscall.Timeval{at, at})
}

// release frees the lock, unless commit has.
func (l *lock) release() {
	if l.file != nil {
		_ = l.file.Close()
		_ = l.fs.Remove(l.dir)
		l.file = nil
	}
}

// write replaces a file that git takes no lock on. It never writes through a link, hard or symbolic.
func (t tree) write(name, text string, perm fs.FileMode) error {
	temp := name + ".lds.lock" // git passes over names that end so
	_ = t.fs.Remove(t.name(temp))
	l, err := t.begin(name, temp, perm)
	if err != nil {
		return err
	}
	defer l.release()
	return l.commit(text, time.Time{})
}

// remove removes a file, and the folders that this leaves empty, but for the first keep of them.
func (t tree) remove(name string, keep int) {
	_ = t.fs.Remove(t.name(name))
	for dir := filepath.Dir(name); dir != "." && strings.Count(dir, "/") >= keep; dir = filepath.Dir(dir) {
		if t.fs.Remove(t.name(dir)) != nil {
			return
		}
	}
}
