// Package tempname names the file that an atomic write prepares before it
// renames it into place.
package tempname

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/unix"
)

// usual is the name that a writer takes when it has a folder to itself.
const usual = ".lds-write.tmp"

// In returns a name that is free in dir until release is called. What a killed
// writer has left there is removed first, so such files do not pile up.
func In(dir *os.Root) (name string, release func()) {
	handle, err := dir.Open(".")
	release = func() { _ = handle.Close() }
	if err == nil && unix.Flock(int(handle.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		if err := dir.Remove(usual); err == nil || os.IsNotExist(err) {
			return usual, release
		}
	}
	return ".lds-" + rand.Text() + ".tmp", release
}
