//go:build !linux

package roots

// isKnownReal reports false, since only Linux can tell in one lookup that a path has no symlink.
func isKnownReal(string) bool { return false }
