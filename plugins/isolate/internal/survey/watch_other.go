//go:build !linux

package survey

// A watcher watches nothing on this system, so each folder is looked at every time.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) close()            {}
func (*watcher) add(*folder)       {}
func (*watcher) remove(*folder)    {}
func (*watcher) markChanged() bool { return true }
