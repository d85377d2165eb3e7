package limits

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// interval is long, since each look starts ps.
const interval = 500 * time.Millisecond

// measure counts processes and not threads. Orphans are found by their process group.
func measure(ancestor int) (u usage) {
	table, _ := exec.Command("/bin/ps", "-axo", "pid=,ppid=,pgid=,rss=").Output()
	family := []int{ancestor}
	for grew := true; grew; {
		grew = false
		for line := range strings.Lines(string(table)) {
			var pid, parent, group int
			var kilobytes int64
			_, err := fmt.Sscan(line, &pid, &parent, &group, &kilobytes)
			if err == nil && !slices.Contains(family, pid) &&
				(slices.Contains(family, parent) || slices.Contains(family, group)) {
				family, u.resident, grew = append(family, pid), u.resident+kilobytes<<10, true
			}
		}
	}
	u.pids, u.threads = family[1:], len(family)-1
	return u
}

func (u usage) ownMemory() int64 { return u.resident }

// bytesWritten grows without bound, since macOS does not tell. So all that a disk loses is charged to the run.
func (usage) bytesWritten() int64 { return time.Now().UnixNano() }

var totalMemory = sync.OnceValue(func() int64 {
	if total, err := unix.SysctlUint64("hw.memsize"); err == nil {
		return int64(total)
	}
	return 8 << 30
})

// isMemoryShort is false, since macOS swaps and compresses until the disk is full.
func isMemoryShort() bool { return false }
