//go:build !linux

package snapshot

// events has no implementation here, so each snapshot takes a whole scan. macOS
// reports changes late, and a run's last ones would be missed.
type events struct{}

func openEvents() *events                  { return nil }
func (*events) watch(string) bool          { return false }
func (*events) drain(*changedFolders) bool { return false }
func (*events) close()                     {}
