package walk

import (
	"sync/atomic"

	"github.com/lds/lds/sdk/disk"
)

// A dir is an open folder, which closes when its last holder lets go.
type dir struct {
	*disk.Dir
	holders atomic.Int32
}

func newDir(open *disk.Dir) *dir {
	d := &dir{Dir: open}
	d.holders.Store(1)
	return d
}

func (d *dir) release() {
	if d.holders.Add(-1) == 0 {
		d.Close()
	}
}

func (d *dir) child(name string) (*dir, error) {
	open, err := d.Child(name)
	if err != nil {
		return nil, err
	}
	return newDir(open), nil
}

// Open opens the entry for reading. It is valid during the visit, or while held.
func (e Entry) Open() (disk.RawFile, error) { return e.dir.OpenRaw(e.Name) }

// Stat describes the entry. It is valid during the visit, or while held.
func (e Entry) Stat() (disk.Info, error) { return e.dir.Stat(e.Name) }
