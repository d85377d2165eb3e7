package history

import (
	"context"
	"crypto/rand"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

const (
	// MinFreed is the size from which a file that is deleted on a full disk is not kept.
	MinFreed = 64 << 10
	// reserveSize is the room that is held back, so that a run which fills the disk can be recorded and undone.
	reserveSize = 1 << 20
)

// Room tells how full a disk is, in bytes.
type Room struct{ Free, Total int64 }

// RoomAt returns the Room of the disk that holds path. If it cannot tell, there is plenty.
func RoomAt(path string) Room {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil || stat.Blocks == 0 {
		return Room{math.MaxInt64, math.MaxInt64}
	}
	block := int64(stat.Bsize) //nolint:unconvert // it is narrower on macOS
	return Room{int64(stat.Bavail) * block, int64(stat.Blocks) * block}
}

// Floor is the free space below which the disk counts as full.
func (r Room) Floor() int64 { return min(32<<20, r.Total/50) }

// IsFull reports whether the disk is so full that a deletion must free its room.
func (r Room) IsFull() bool { return r.Free < r.Floor() }

// IsAmple reports whether a disk that was full has room to work in again.
func (r Room) IsAmple() bool { return r.Free >= min(1<<30, r.Total/10) }

func reservePath(stateDir string) string { return filepath.Join(stateDir, "sandbox", "reserve") }

// Reserve holds back some room in the state folder, unless the disk is short of it.
func Reserve(stateDir string) {
	path := reservePath(stateDir)
	if disk.StampOf(path).Size == reserveSize || RoomAt(filepath.Dir(path)).Free < 4*reserveSize {
		return
	}
	// Zeros would take no room on a file system that compresses.
	filling := make([]byte, reserveSize)
	_, _ = rand.Read(filling)
	_ = os.WriteFile(path, filling, 0o600)
}

// UseReserve frees a part of the room that was held back, and reports whether there was any.
func UseReserve(stateDir string) bool {
	path := reservePath(stateDir)
	size := disk.StampOf(path).Size
	return size > 0 && os.Truncate(path, max(size-reserveSize/8, 0)) == nil
}

// WithSpace runs write, which is part of a change that takes about needed bytes.
// If the disk is full it makes room and tries again: from the checkout's cache,
// then from the reserve, and last from the history, if that would be enough.
func (l *Log) WithSpace(needed int64, write func() error) error {
	for tries := 0; ; tries++ {
		err := write()
		if !disk.IsFull(err) {
			return err
		}
		lacking := needed - RoomAt(l.session.StateDir).Free
		switch running, _ := os.ReadDir(l.RunsDir()); {
		case tries == 0 && len(running) == 0:
			RemoveAll(l.CacheDir())
		case tries == 0: // write may have made room itself
		case lacking <= reserveSize/8 && UseReserve(l.session.StateDir):
		case !l.free(max(lacking, reserveSize/8), onlyCopy):
			return err
		}
	}
}

// MakeRoom reports whether the history's disk can take size bytes more without
// being full. For that it prunes what it must, but not the only copy of anything.
func MakeRoom(stateDir, top string, size int64) bool {
	log := For(&sdk.Session{Settings: sdk.Settings{StateDir: stateDir}}, top)
	room := RoomAt(filepath.Dir(reservePath(stateDir)))
	lacking := size - (room.Free - room.Floor())
	return lacking <= 0 || log.free(lacking, replaced)
}

// free prunes size bytes of what is worth at most limit, or nothing if the history has fewer to give.
func (l *Log) free(size int64, limit worth) bool {
	candidates := slices.DeleteFunc(candidatesIn(l.withOthers()), func(c candidate) bool { return c.worth > limit })
	var total int64
	for _, c := range candidates {
		total += c.size
	}
	if total < size {
		return false
	}
	l.discard(candidates, size, 0)
	RemoveAll(l.discarded...)
	l.discarded = nil
	return true
}

// FreeDeleted lets go of the large files that a stored step deleted, if the disk
// is full, and returns their paths. The caller holds the lock.
func (l *Log) FreeDeleted(step *Step) (freed []string) {
	if !slices.ContainsFunc(step.Ops, Op.isLargeDeletion) || !RoomAt(l.top).IsFull() || !RoomAt(l.home).IsFull() {
		return nil
	}
	entries, _ := l.entries()
	i, found := find(entries, step.Time.UnixNano())
	if !found {
		return nil
	}
	e := entries[i]
	for i := range step.Ops {
		switch op := &step.Ops[i]; {
		case !op.isLargeDeletion():
		case op.Whole:
			freed = append(freed, freeTrash(op)...)
		default:
			_ = os.Remove(l.trashDir(e) + "/" + op.Before.Kept)
			op.Before.Kept, op.Before.Open, freed = "", nil, append(freed, op.Path)
		}
	}
	if stored, err := l.read(e, nil); err == nil && freed != nil {
		for i, op := range step.Ops {
			stored.Ops[i].Before.Size = op.Before.Size
			if op.Before.Kept == "" && stored.Ops[i].Before.Kept != "" {
				stored.Ops[i].Before.Kept, stored.Ops[i].Before.Open = "", nil
			}
		}
		_ = l.writeFile(context.Background(), stored, &entry{nanos: e.nanos}, e)
	}
	return freed
}

func (o Op) isLargeDeletion() bool {
	return o.After.Kind == Absent && o.Before.Size >= MinFreed && (o.Whole || o.Before.Kept != "")
}

// freeTrash deletes the large files that a Whole deletion has in the trash.
func freeTrash(op *Op) (freed []string) {
	_ = filepath.Walk(op.Trash, func(kept string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() && info.Size() >= MinFreed && os.Remove(kept) == nil {
			op.Before.Size -= info.Size()
			freed = append(freed, op.Path+kept[len(op.Trash):])
		}
		return nil
	})
	return freed
}
