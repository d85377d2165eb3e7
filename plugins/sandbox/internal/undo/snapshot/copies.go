package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// settleTime is how long a file that has just been written is waited for. Until
// then, another write could leave its stamp as it is.
const settleTime = 50 * time.Millisecond

var errChanged = errors.New("the file has changed since the snapshot")

// largeCopies is a folder with a copy of each file that is too large for the cache, for
// a file system that cannot clone. A copy is named for the file's stamp, so it serves
// every run until the file changes. It is never changed, so runs and steps link to it.
type largeCopies struct {
	tracker *Tracker
	dir     *disk.Dir
	// room is how many more bytes the copies may take.
	room int64
}

// A largeFile is one that needs holding.
type largeFile struct {
	path  string
	entry *Entry
	// copyName is that of its copy, or empty if the file is no longer as entry has it.
	copyName string
}

func copyName(stamp disk.Stamp) string {
	return fmt.Sprintf("%x-%x-%x-%x", stamp.Inode, stamp.Size, stamp.Modified, stamp.Change)
}

// openCopies deletes the copies that are not of files as they are now. The caller closes the dir.
func (t *Tracker) openCopies(files []largeFile) (*largeCopies, error) {
	if err := os.MkdirAll(t.copiesDir, 0o700); err != nil {
		return nil, err
	}
	current := map[string]bool{}
	for i, file := range files {
		stamp := disk.StampOf(t.top + "/" + file.path)
		// Holding the file by a link moves its time of change, so the snapshot's may be an older one.
		if was := file.entry.Stamp; stamp.Inode == was.Inode && stamp.Size == was.Size && stamp.Modified == was.Modified {
			files[i].copyName = copyName(stamp)
			current[files[i].copyName] = true
		}
	}
	stored, _ := os.ReadDir(t.copiesDir)
	for _, old := range stored {
		if !current[old.Name()] {
			_ = os.Remove(t.copiesDir + "/" + old.Name())
		}
	}
	dir, err := disk.OpenDir(t.copiesDir, "")
	return &largeCopies{tracker: t, dir: dir, room: t.bounds.HistoryBytes() - t.cache.size()}, err
}

// hold links the file's copy into held, and reports whether it could. It makes the copy if there is room.
func (c *largeCopies) hold(file largeFile, folder *disk.Dir, name string, held *disk.Dir) bool {
	size := file.entry.Stamp.Size
	if file.copyName == "" {
		return false
	}
	if size > c.room {
		_ = c.dir.Remove(file.copyName)
		return false
	}
	if info, err := c.dir.Stat(file.copyName); err != nil || info.Size != size {
		left := history.RoomAt(c.dir.Path())
		left.Free -= size
		if !left.IsAmple() || c.make(file, folder, name) != nil {
			return false
		}
	}
	c.room -= size
	return c.dir.Link(file.copyName, held, heldName(file.entry)) == nil
}

func (c *largeCopies) make(file largeFile, folder *disk.Dir, name string) error {
	if info, err := folder.Stat(name); err == nil && info.Recent(time.Now()) {
		time.Sleep(settleTime)
	}
	source, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.CreateTemp(c.dir.Path(), "new")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(target.Name()) }()
	// The kernel copies each piece. Between pieces, the call may end or the file may change.
	const piece = 16 << 20
	for left := file.entry.Stamp.Size; left > 0 && err == nil; left -= piece {
		_, err = io.CopyN(target, source, min(left, piece))
		err = cmp.Or(err, c.tracker.ctx.Err())
		if info, _ := folder.Stat(name); copyName(info.Stamp) != file.copyName {
			err = errChanged
		}
	}
	if err = cmp.Or(err, target.Close()); err != nil {
		return err
	}
	return os.Rename(target.Name(), c.dir.Path()+"/"+file.copyName)
}
