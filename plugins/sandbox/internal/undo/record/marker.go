package record

import (
	"cmp"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// A marker is a file that stands for a run in progress in one checkout. With
// it, any process can end the run.
type marker struct {
	// token names the run, and the file.
	token                string
	tool, summary, owner string
	// began is when the run began. quietUntil is when the oldest run began that
	// was then in progress, or 0 if none was.
	began, quietUntil int64
	// before names the snapshot that the run started from. If there are paths,
	// which are relative, it is of those alone.
	before history.Sum
	paths  []string
	// held says that the process which will end the run holds a lock on the file.
	held bool
}

const markerSuffix = ".run1" // the number is the format's

func (m *marker) describe(c *codec.Codec) {
	c.String(&m.tool)
	c.String(&m.summary)
	c.String(&m.owner)
	codec.Int(c, &m.began)
	codec.Int(c, &m.quietUntil)
	c.Fixed(m.before[:])
	codec.List(c, &m.paths, (*codec.Codec).String)
	c.Bool(&m.held)
}

func markerPath(log *history.Log, token string) string {
	return filepath.Join(log.RunsDir(), token+markerSuffix)
}

// write stores the marker, and returns the file, open and locked.
func (m *marker) write(log *history.Log) (*os.File, error) {
	if err := os.MkdirAll(log.RunsDir(), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(markerPath(log, m.token), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	writer := codec.NewWriter()
	m.describe(writer)
	lockErr := unix.Flock(int(f.Fd()), unix.LOCK_EX)
	_, err = f.Write(writer.Data())
	if err = cmp.Or(lockErr, err); err != nil {
		_, _ = f.Close(), os.Remove(f.Name())
		return nil, err
	}
	return f, nil
}

func readMarker(log *history.Log, token string) (*marker, error) {
	data, err := os.ReadFile(markerPath(log, token))
	if err != nil {
		return nil, err
	}
	m, reader := &marker{token: token}, codec.NewReader(data)
	m.describe(reader)
	return m, reader.Finish()
}

// markers returns the runs that have begun in a checkout and have not ended.
// One whose file is damaged has only its token, and so counts as abandoned.
func markers(log *history.Log) (found []*marker) {
	files, _ := os.ReadDir(log.RunsDir())
	for _, file := range files {
		if filepath.Ext(file.Name()) != markerSuffix {
			continue
		}
		token := file.Name()[:len(file.Name())-len(markerSuffix)]
		if m, err := readMarker(log, token); err == nil {
			found = append(found, m)
		} else if !os.IsNotExist(err) {
			found = append(found, &marker{token: token, held: true})
		}
	}
	return found
}

// isAbandoned reports whether the process that would end the run has gone.
func (m *marker) isAbandoned(s *sdk.Session, log *history.Log) bool {
	if !m.held {
		return m.owner != s.Owner && !claims.Live(s.StateDir, m.owner)
	}
	f, err := os.Open(markerPath(log, m.token))
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil
}

// snapshotsInUse names the snapshots that the runs started from.
func snapshotsInUse(running []*marker) (sums []history.Sum) {
	for _, m := range running {
		sums = append(sums, m.before)
	}
	return sums
}
