//go:build unix

package hostside

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// EndFamily ends every process, but the caller, in the POSIX session that
// leader leads or led. The host starts each plugin as a session leader, so
// this reaches all that a plugin started, whatever their process groups.
//
// SIGTERM comes first, which lets git remove its lock files.
func EndFamily(leader int) {
	const grace, giveUp = 500 * time.Millisecond, 2 * time.Second
	start := time.Now()
	warned := map[int]bool{}
	for time.Since(start) < giveUp {
		found := false
		for _, pid := range processes() {
			if sid, err := unix.Getsid(pid); err != nil || sid != leader || pid == os.Getpid() || isZombie(pid) {
				continue
			}
			found = true
			if time.Since(start) > grace {
				_ = unix.Kill(pid, unix.SIGKILL)
			} else if !warned[pid] {
				warned[pid] = true
				_ = unix.Kill(pid, unix.SIGTERM)
			}
		}
		if !found {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
