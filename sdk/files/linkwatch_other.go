//go:build !linux

package files

// A folderWatch has no implementation here, since macOS reports changes late.
type folderWatch struct{}

func newFolderWatch() *folderWatch                     { return nil }
func (*folderWatch) add(string) bool                   { return false }
func (*folderWatch) arrivals() (map[string]bool, bool) { return nil, false }
func (*folderWatch) close()                            {}
