// Package store keeps state on disk where several processes may meet, and any
// of them may be killed. Folders that it makes are for their owner alone.
//
// It takes paths on trust: it is not for paths that an agent chose.
package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

// CodeUnreadable is the error code for a stored file that cannot be understood.
const CodeUnreadable = "state_unreadable"

// Key returns a short file name that stands for text, such as a project's path.
func Key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// WriteFile replaces the file at path, so that a reader, or a crash, finds the
// old content or the new. A new file gets perm, and an existing one keeps its mode.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := disk.OpenDir(filepath.Dir(path), "")
	if err != nil {
		return err
	}
	defer dir.Close()
	name, release := dir.TempName()
	defer release()
	temp, err := dir.Create(name, perm)
	if err != nil {
		return err
	}
	if old, statErr := os.Stat(path); statErr == nil {
		err = temp.Chmod(old.Mode())
	}
	_, writeErr := temp.Write(data)
	if err = cmp.Or(err, writeErr, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// A File is a JSON document, {"version":N,"data":T}, that only its owner can read.
type File[T any] struct {
	Path string
	// Version numbers the format. A file with a higher one is refused, so that
	// an older program never drops what a newer one stored.
	Version int
}

type document[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the stored value, or the zero T if there is none or the file is
// blank. It needs no lock.
func (f File[T]) Read() (T, error) {
	var doc document[T]
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return doc.Data, nil
	}
	if err != nil {
		return doc.Data, err
	}
	// A power cut can leave a file empty, or filled with zeros. There is nothing in it to keep.
	if len(bytes.Trim(data, "\x00")) == 0 {
		return doc.Data, nil
	}
	err = json.Unmarshal(data, &doc)
	if doc.Version > f.Version {
		return doc.Data, sdk.Errorf(CodeUnreadable,
			"%s has format %d, and this program reads up to %d; upgrade it", f.Path, doc.Version, f.Version)
	}
	if err != nil {
		return doc.Data, sdk.Errorf(CodeUnreadable, "%s is damaged (%w); fix it or move it away", f.Path, err)
	}
	return doc.Data, nil
}

// Write stores value. Use Update where it depends on the value before.
func (f File[T]) Write(value T) error {
	data, err := json.Marshal(document[T]{Version: f.Version, Data: value})
	if err != nil {
		return err
	}
	return WriteFile(f.Path, append(data, '\n'), 0o600)
}

// Update reads the value, lets change alter it, and stores it, all under a
// lock. If change fails, nothing is stored.
func (f File[T]) Update(ctx context.Context, change func(*T) error) error {
	unlock, err := Lock(ctx, f.Path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	value, err := f.Read()
	if err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	return f.Write(value)
}

// UserFilesMark is the name of an empty file that marks a folder of the state folder as
// holding the files of users or agents. `lds doctor` does not check those for damage.
const UserFilesMark = ".user-files"

// HoldsUserFiles reports whether dir has [UserFilesMark].
func HoldsUserFiles(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, UserFilesMark))
	return err == nil
}
