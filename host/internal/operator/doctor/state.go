package doctor

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// maxCheckedFile is the size of the largest state file whose content is checked.
const maxCheckedFile = 16 << 20

// state checks that the state folder can be written, and that its files can be read.
func (f *findings) state(dirs config.Dirs) {
	_ = os.MkdirAll(dirs.State, 0o700)
	probe, err := os.MkdirTemp(dirs.State, ".doctor")
	if err != nil {
		f.add("state", sdk.StatusFail, "%v; claims and undo need this folder, so make it writable or set XDG_STATE_HOME", err)
		return
	}
	_ = os.Remove(probe)
	f.add("state", sdk.StatusOK, "%s", dirs.State)
	_ = filepath.WalkDir(dirs.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && store.HoldsUserFiles(path) {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			err = f.stateFile(path, entry)
		}
		if err != nil && !os.IsNotExist(err) {
			f.add("state", sdk.StatusWarn, "%v", err)
		}
		return nil
	})
}

func (f *findings) stateFile(path string, entry fs.DirEntry) error {
	if strings.Contains(entry.Name(), ".damaged-") {
		f.add("state", sdk.StatusWarn, "%s was damaged, and has been set aside; you can delete it", path)
	}
	if filepath.Ext(path) != ".json" {
		return nil
	}
	if info, err := entry.Info(); err != nil || info.Size() > maxCheckedFile {
		return err
	}
	data, err := os.ReadFile(path)
	if err == nil && !json.Valid(data) {
		f.add("state", sdk.StatusWarn, "%s is damaged, and what it held is lost; move it away", path)
	}
	return err
}
