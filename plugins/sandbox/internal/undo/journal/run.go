// Package journal keeps what a run has changed so far, as it happens. A [Writer]
// is told of each change before it is made, and saves the file first. When the run
// ends, its journals become an undo step.
//
// A run is a folder. It has a description, a journal for each of its programs,
// and the saved files of each checkout that it may change.
package journal

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
)

// A Run describes a run that has begun.
type Run struct {
	// Folder is where the run is kept. It is not stored.
	Folder                      string
	Tool, Owner, Summary, LogID string
	StateDir                    string
	Began                       int64
	Areas                       []Area
	// Waived are the paths that a person lets be changed when there is no room to save them.
	Waived []string
	// GuardOnly means that the operator has turned recording off. Protected files are still refused.
	GuardOnly bool
}

// An Area is a checkout that a run may change.
type Area struct {
	Top   string
	Rules files.Rules
}

// descriptionName ends in the number of the formats of a run's folder.
const descriptionName = "run1"

// Home returns the folder of all runs that have begun and not ended.
func Home(stateDir string) string { return filepath.Join(stateDir, "sandbox", "runs") }

func (r *Run) describe(c *codec.Codec) {
	for _, text := range []*string{&r.Tool, &r.Owner, &r.Summary, &r.LogID, &r.StateDir} {
		c.String(text)
	}
	codec.Int(c, &r.Began)
	codec.List(c, &r.Areas, func(c *codec.Codec, area *Area) {
		c.String(&area.Top)
		c.String(&area.Rules.Dir)
		for _, list := range []*[]string{&area.Rules.Protect, &area.Rules.Unprotect, &area.Rules.Paths} {
			codec.List(c, list, (*codec.Codec).String)
		}
	})
	codec.List(c, &r.Waived, (*codec.Codec).String)
	c.Bool(&r.GuardOnly)
}

// Create makes the run's folder, and sets Folder.
func (r *Run) Create() error {
	r.Folder = filepath.Join(Home(r.StateDir), rand.Text())
	writer := codec.NewWriter()
	r.describe(writer)
	err := os.MkdirAll(r.Folder, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(r.Folder, descriptionName), writer.Data(), 0o600)
	}
	if err != nil {
		r.Remove()
	}
	return err
}

// Open returns the run that is kept in folder.
func Open(folder string) (*Run, error) {
	data, err := os.ReadFile(filepath.Join(folder, descriptionName))
	if err != nil {
		return nil, err
	}
	r, reader := &Run{Folder: folder}, codec.NewReader(data)
	r.describe(reader)
	return r, reader.Finish()
}

// All returns the runs that have begun and not ended. It deletes what is left
// of one that was killed long ago, while it was beginning or ending.
func All(stateDir string) (runs []*Run) {
	folders, _ := os.ReadDir(Home(stateDir))
	for _, entry := range folders {
		folder := filepath.Join(Home(stateDir), entry.Name())
		if r, err := Open(folder); err == nil {
			runs = append(runs, r)
		} else if time.Since(time.Unix(0, disk.StampOf(folder).Modified)) > 30*24*time.Hour {
			history.RemoveAll(folder)
		}
	}
	return runs
}

// Lock keeps other processes from ending the run. It fails with fs.ErrNotExist if one has.
func (r *Run) Lock() (unlock func(), err error) {
	path := filepath.Join(r.Folder, descriptionName)
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(f.Fd()), unix.LOCK_EX); err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return func() { _ = f.Close() }, nil
}

// End makes the run one that nobody can open or lock any more.
func (r *Run) End() { _ = os.Remove(filepath.Join(r.Folder, descriptionName)) }

// Remove ends the run, and deletes its folder.
func (r *Run) Remove() {
	r.End()
	history.RemoveAll(r.Folder)
}

// KeptDir returns the folder of the files that were saved from the area with that index.
func (r *Run) KeptDir(area int) string { return r.Folder + "/kept-" + strconv.Itoa(area) }

// A journal's name is this, the time, and the id of the process that started the program.
const journalPrefix = "journal-"

// journals returns the paths of the run's journals, oldest first.
func (r *Run) journals() (paths []string) {
	entries, _ := os.ReadDir(r.Folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), journalPrefix) {
			paths = append(paths, filepath.Join(r.Folder, entry.Name()))
		}
	}
	return paths
}

// IsOrphaned reports whether the process that started the run's programs has gone.
func (r *Run) IsOrphaned() bool {
	journals := r.journals()
	if len(journals) == 0 {
		return false
	}
	last := journals[len(journals)-1]
	pid, _ := strconv.Atoi(last[strings.LastIndexByte(last, '-')+1:])
	return pid <= 1 || errors.Is(unix.Kill(pid, 0), unix.ESRCH)
}

// AwaitPrograms waits for at most patience until none of the run's programs is
// running, and reports whether that is so.
func (r *Run) AwaitPrograms(patience time.Duration) bool {
	deadline := time.Now().Add(patience)
	for _, path := range r.journals() {
		for isLocked(path) {
			if time.Now().After(deadline) {
				return false
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
	return true
}

func isLocked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
