//go:build !darwin

package prepare

import "io/fs"

// cloneFile makes a new file that shares its blocks with from, where the file system can do that.
func cloneFile(from, to string, perm fs.FileMode) error { return copyBytes(from, to, perm) }
