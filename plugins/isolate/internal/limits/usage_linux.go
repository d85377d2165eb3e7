package limits

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const interval = 100 * time.Millisecond

// Children returns the processes that parent has started or adopted.
func Children(parent int) []int {
	pids, _ := childrenAndThreads(parent)
	return pids
}

func childrenAndThreads(parent int) (pids []int, threads int) {
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", parent)) // it may have ended
	for _, task := range tasks {
		for field := range strings.FieldsSeq(read(parent, "task/"+task.Name()+"/children")) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids, len(tasks)
}

// Descendants returns the processes below ancestor, parents first.
func Descendants(ancestor int) []int {
	pids := Children(ancestor)
	for i := 0; i < len(pids); i++ {
		pids = append(pids, Children(pids[i])...)
	}
	return pids
}

func measure(ancestor int) usage {
	u := usage{pids: Children(ancestor)}
	for i := 0; i < len(u.pids); i++ {
		children, threads := childrenAndThreads(u.pids[i])
		u.pids, u.threads = append(u.pids, children...), u.threads+threads
		var size, resident int64
		_, _ = fmt.Sscan(read(u.pids[i], "statm"), &size, &resident)
		u.resident += resident * int64(os.Getpagesize())
	}
	return u
}

// ownMemory counts shared memory once, and leaves out mapped files, which the kernel can drop. It is slow.
func (u usage) ownMemory() (total int64) {
	for _, pid := range u.pids {
		if sums := read(pid, "smaps_rollup"); strings.Contains(sums, "Pss_Anon:") {
			total += (number(sums, "Pss_Anon:") + number(sums, "Pss_Shmem:")) << 10
		} else {
			total += number(read(pid, "status"), "RssAnon:") << 10
		}
	}
	return total
}

// bytesWritten includes what children wrote that have ended.
func (u usage) bytesWritten() (total int64) {
	for _, pid := range u.pids {
		total += number(read(pid, "io"), "wchar:")
	}
	return total
}

// totalMemory is the machine's, or that of the container that lds is in.
var totalMemory = sync.OnceValue(func() int64 {
	info, _ := os.ReadFile("/proc/meminfo")
	total := number(string(info), "MemTotal:") << 10
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if limit := number(string(text), ""); limit > 0 && limit < total {
			total = limit
		}
	}
	if total == 0 {
		return 8 << 30 // /proc is masked
	}
	return total
})

func isMemoryShort() bool {
	info, _ := os.ReadFile("/proc/meminfo")
	return number(string(info), "MemAvailable:") < number(string(info), "MemTotal:")/40
}

func read(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // a process that has ended takes nothing
	return string(text)
}

// number returns the number that follows a label in text, or 0.
func number(text, label string) (n int64) {
	if _, rest, ok := strings.Cut(text, label); ok {
		_, _ = fmt.Sscan(rest, &n)
	}
	return n
}
