package confine

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/files"
)

// credentialPaths returns the places where credentials are commonly kept.
func credentialPaths(home string) []string {
	// Each rule costs time, and most users cannot open the system's own secrets anyway.
	return slices.DeleteFunc(files.CredentialPaths(home), func(path string) bool {
		return strings.HasPrefix(path, "/etc/") && unix.Access(path, unix.R_OK) != nil && unix.Access(path, unix.X_OK) != nil
	})
}

// sharedDirs returns the folders where other programs keep their temporary
// files and their sockets. On macOS the toolchains read from those.
func sharedDirs() []string {
	if runtime.GOOS == "darwin" {
		return nil
	}
	return []string{"/tmp", "/var/tmp", "/run", os.TempDir(), os.Getenv("XDG_RUNTIME_DIR")}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
