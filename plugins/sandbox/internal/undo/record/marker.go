package record

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/refs"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
)

// A marker is a file that stands for a run in progress in one checkout. With
// it, any process can end the run.
type marker struct {
	// token names the run, and the file.
	token                       string
	tool, summary, owner, logID string
	// began is when the run began. If it ends after shortUntil, its step is long.
	began, shortUntil int64
	// before names the snapshot that the run started from. If there are paths,
	// which are relative, it is of those alone.
	before history.Sum
	paths  []string
	// refs are those that the run may move, and refValues what all were before it.
	refs      []string
	refValues refs.Values

	// keptToPaths says that the run has paths and has ended in good order. It is not stored.
	keptToPaths bool
}

const markerSuffix = ".run1" // the number is the format's

func (m *marker) describe(c *codec.Codec) {
	c.String(&m.tool)
	c.String(&m.summary)
	c.String(&m.owner)
	codec.Int(c, &m.began)
	codec.Int(c, &m.shortUntil)
	c.Fixed(m.before[:])
	codec.List(c, &m.paths, (*codec.Codec).String)
	c.Bool(new(bool)) // unused, but in the marker of a run that an earlier release left unfinished
	if c.More() {
		c.String(&m.logID)
	}
	if c.More() {
		codec.List(c, &m.refs, (*codec.Codec).String)
		names, values := slices.Sorted(maps.Keys(m.refValues)), refs.Values{}
		codec.List(c, &names, func(c *codec.Codec, name *string) {
			c.String(name)
			value := m.refValues[*name]
			c.String(&value)
			values[*name] = value
		})
		m.refValues = values
	}
}

func markerPath(log *history.Log, token string) string {
	return filepath.Join(log.RunsDir(), token+markerSuffix)
}

// heldDir returns the folder that holds the run's large files.
func heldDir(log *history.Log, token string) string {
	return filepath.Join(log.RunsDir(), token+".held")
}

func (m *marker) write(log *history.Log) error {
	if err := os.MkdirAll(log.RunsDir(), 0o700); err != nil {
		return err
	}
	writer := codec.NewWriter()
	m.describe(writer)
	return os.WriteFile(markerPath(log, m.token), writer.Data(), 0o600)
}

func removeMarker(log *history.Log, token string) {
	history.RemoveAll(heldDir(log, token), markerPath(log, token))
}

func (m *marker) takeSnapshot(tracker *snapshot.Tracker) (*snapshot.Tree, error) {
	if len(m.paths) > 0 {
		return tracker.OfPaths(m.paths)
	}
	return tracker.Take()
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
			found = append(found, &marker{token: token})
		}
	}
	return found
}

// snapshotsInUse names the snapshots that the runs started from.
func snapshotsInUse(running []*marker) (sums []history.Sum) {
	for _, m := range running {
		sums = append(sums, m.before)
	}
	return sums
}
