//go:build unix

package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// usualTemp is the name that a writer takes when it has a folder to itself.
const usualTemp = ".lds-write.tmp"

// TempName returns a name that is free in d until release is called. What a
// killed writer has left there is removed first.
func (d *Dir) TempName() (name string, release func()) {
	if unix.Flock(d.fd, unix.LOCK_EX|unix.LOCK_NB) != nil {
		return RandomTempName(), func() {}
	}
	release = func() { _ = unix.Flock(d.fd, unix.LOCK_UN) }
	if err := d.Remove(usualTemp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return RandomTempName(), release
	}
	return usualTemp, release
}

// RandomTempName returns a temporary name that no other writer will remove.
func RandomTempName() string { return ".lds-" + rand.Text() + ".tmp" }

// IsTempName reports whether name is one that lds uses while it writes.
func IsTempName(name string) bool {
	return name == usualTemp ||
		len(name) == len(".lds-.tmp")+26 && strings.HasPrefix(name, ".lds-") && strings.HasSuffix(name, ".tmp")
}
