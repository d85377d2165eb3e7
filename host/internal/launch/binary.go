package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk/protocol"
)

// PinSuffix names the file beside a plugin that holds its expected SHA-256.
const PinSuffix = ".sha256"

// A Binary is a plugin's file as it was when found. Two are equal only if the
// file has not changed between them.
type Binary struct {
	Name, Path string
	Stamp      stamp.Stamp
	// Pin is the SHA-256 that the file must have, or "".
	Pin string
	// Attached means that Path is the socket of a plugin that is already running.
	Attached bool
}

// Discover returns the plugins in dirs, sorted by name. The first of a name
// wins, and before them all comes one that listens on its socket in attach.
func Discover(dirs []string, attach map[string]string) []Binary {
	var found []Binary
	for name, socket := range attach {
		if s := stamp.Of(socket); s != (stamp.Stamp{}) {
			found = append(found, Binary{Name: name, Path: socket, Stamp: s, Attached: true})
		}
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, ok := strings.CutPrefix(entry.Name(), protocol.BinaryPrefix)
			if !ok || !protocol.IsName(name) || slices.ContainsFunc(found, func(b Binary) bool { return b.Name == name }) {
				continue
			}
			if b, err := BinaryAt(filepath.Join(dir, entry.Name())); err == nil {
				found = append(found, b)
			}
		}
	}
	slices.SortFunc(found, func(a, b Binary) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// BinaryAt returns the Binary for the executable file at the absolute path.
func BinaryAt(path string) (Binary, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Binary{}, err
	}
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return Binary{}, fmt.Errorf("%s is not an executable file", path)
	}
	b := Binary{Name: strings.TrimPrefix(filepath.Base(path), protocol.BinaryPrefix), Path: path, Stamp: stamp.Of(path)}
	// The pin is a line as sha256sum writes it. One that cannot be read matches nothing.
	if line, err := os.ReadFile(path + PinSuffix); !errors.Is(err, fs.ErrNotExist) {
		b.Pin = strings.ToLower(append(strings.Fields(string(line)), "unreadable")[0])
	}
	return b, nil
}

// Checksum returns the SHA-256 of r's content, in hex.
func Checksum(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// An Image holds a Binary's file open, so that the plugin can still be started
// after a broken upgrade has taken its name. A file that was rewritten in place
// runs as it now is, if its pin allows.
type Image struct {
	Binary
	file *os.File
	info fs.FileInfo
	err  error
}

// Open returns the Image of b, which must be closed. A failure to open it is reported when it is started.
func Open(b Binary) *Image {
	i := &Image{Binary: b}
	if b.Attached {
		return i
	}
	i.file, i.err = os.Open(b.Path)
	if i.err == nil {
		i.info, i.err = i.file.Stat()
	}
	return i
}

// Close closes the file.
func (i *Image) Close() { _ = i.file.Close() }

func (i *Image) content() io.Reader { return io.NewSectionReader(i.file, 0, math.MaxInt64) }

// executable returns a path at which the image can be run. If its own has been
// taken, that is a copy in scratch.
func (i *Image) executable(scratch string) (string, error) {
	if i.err != nil {
		return "", i.err
	}
	if i.Pin != "" {
		if sum, err := Checksum(i.content()); err != nil || sum != i.Pin {
			return "", fmt.Errorf(
				"%s has changed since it was pinned; if you trust the change, run `lds plugin install` on it again",
				i.Path,
			)
		}
	}
	if named, err := os.Stat(i.Path); err == nil && os.SameFile(named, i.info) {
		return i.Path, nil
	}
	path := filepath.Join(scratch, filepath.Base(i.Path))
	out, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o700)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(out, i.content())
	return path, errors.Join(err, out.Close())
}
