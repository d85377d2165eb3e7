package supervisor

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// readMounts returns the table of the sandbox's mounts, or "" if there is none to read. The kernel takes a mount away
// when its place is deleted or replaced from outside, and moves it when that is renamed.
func readMounts() string {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	return string(table)
}

// readContents returns a text that differs once a run has left something in a scratch folder, or in System V's memory.
func readContents(scratch []string) string {
	var contents strings.Builder
	for _, dir := range scratch {
		var use unix.Statfs_t
		var top unix.Stat_t
		_, _ = unix.Statfs(dir, &use), unix.Stat(dir, &top) // a failure leaves zeros, which differ too
		fmt.Fprintln(&contents, use.Ffree, use.Bfree, top.Mode)
	}
	for _, kind := range []string{"shm", "sem", "msg"} {
		table, _ := os.ReadFile("/proc/sysvipc/" + kind) // a system may lack them
		contents.Write(table)
	}
	return contents.String()
}
