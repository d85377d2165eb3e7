//go:build !linux

package journal

// madeAt is needed only where a run is listened to.
func madeAt(string) int64 { return 0 }
