// Package limits stops a run before it exhausts the machine's memory, processes or disk.
//
// It watches from outside, since cgroups are seldom delegated to a user and the limits of one process miss the rest.
//
// It looks several times a second, so a fast run overshoots.
package limits

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

const (
	megabyte = 1 << 20
	// defaultProcesses counts threads too, of which a JVM or a browser has hundreds.
	defaultProcesses = 4096
	defaultFreeDisk  = 1024 * megabyte
	// diskAllowance is what a run may write to a disk that is below its floor, as one that frees space must.
	diskAllowance = 8 * megabyte
)

// Limits are the keys of [isolation] that bound one run. Zero stands for the default.
type Limits struct {
	MemoryMB   int `json:"memory_mb,omitempty" min:"16"`
	Processes  int `json:"processes,omitempty" min:"16"`
	FreeDiskMB int `json:"free_disk_mb,omitempty" min:"1"`
}

// Memory returns the limit in bytes. By default it is half of what the machine has.
func (l Limits) Memory() int64 {
	if l.MemoryMB > 0 {
		return int64(l.MemoryMB) * megabyte
	}
	return totalMemory() / 2
}

// TmpfsSize returns the size, in bytes, of each folder that a run has in memory.
func (l Limits) TmpfsSize() int64 { return l.Memory() / 4 }

// MaxProcesses returns the limit on processes and threads.
func (l Limits) MaxProcesses() int { return cmp.Or(l.Processes, defaultProcesses) }

// A usage is what the processes of a run take together.
type usage struct {
	pids    []int
	threads int
	// resident counts memory that processes share once for each.
	resident int64
}

// Watch looks at the processes below pid, and at the disks of the given folders, until ctx ends or a limit is
// reached. It returns a sentence on that limit, or "".
func (l Limits) Watch(ctx context.Context, pid int, folders []string) string {
	var disks []*disk
	for _, folder := range folders {
		disks = append(disks, l.newDisk(folder))
	}
	for wait := interval; ; {
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(wait):
		}
		began := time.Now()
		if reached := l.check(measure(pid), disks); reached != "" {
			return reached
		}
		// Watching takes at most a twentieth of a core.
		wait = min(max(interval, 20*time.Since(began)), time.Second)
	}
}

func (l Limits) check(now usage, disks []*disk) string {
	const stopped, raise = "the command was stopped, as ", "The user can change %s under [isolation]"
	if now.threads > l.MaxProcesses() {
		return fmt.Sprintf(stopped+"it had more than %d processes and threads. "+raise, l.MaxProcesses(), "processes")
	}
	limit := l.Memory()
	if now.resident > limit && now.ownMemory() > limit {
		return fmt.Sprintf(stopped+"it used more than %d MB of memory. "+raise, limit/megabyte, "memory_mb")
	}
	// Several runs can each be within the limit.
	if now.resident > limit/4 && isMemoryShort() && now.ownMemory() > limit/4 {
		return fmt.Sprintf(stopped+"the machine ran out of memory, though the command was within memory_mb (%d). "+
			"Run less at once", limit/megabyte)
	}
	for _, d := range disks {
		if d.isFilledBy(now) {
			return fmt.Sprintf(stopped+"it was filling the disk of %s, which has less than %d MB free. Delete what it "+
				"wrote. "+raise, d.folder, d.floor/megabyte, "free_disk_mb")
		}
	}
	return ""
}

// A disk is a file system that the run can write to.
type disk struct {
	folder      string
	floor, free int64
	// written is what the run's processes had written at the last look, and charged what they have taken below the floor.
	written, charged int64
}

func (l Limits) newDisk(folder string) *disk {
	free, total := space(folder)
	floor := cmp.Or(int64(l.FreeDiskMB)*megabyte, min(defaultFreeDisk, total/10))
	return &disk{folder: folder, floor: floor, free: free}
}

func space(folder string) (free, total int64) {
	var st unix.Statfs_t
	if unix.Statfs(folder, &st) != nil {
		return 0, 0
	}
	block := int64(st.Bsize) //nolint:unconvert // it is narrower on macOS
	return int64(st.Bavail) * block, int64(st.Blocks) * block
}

// isFilledBy reports whether the disk is below its floor and the run goes on filling it. A server that sits idle
// while another program does so is left alone.
func (d *disk) isFilledBy(now usage) bool {
	before := d.free
	d.free, _ = space(d.folder)
	if d.free >= d.floor {
		d.charged = 0
		return false
	}
	written := now.bytesWritten()
	d.charged += max(0, min(before-d.free, written-d.written))
	d.written = written
	return d.charged > min(diskAllowance, d.floor/4)
}
