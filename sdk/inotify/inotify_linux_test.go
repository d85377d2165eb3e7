package inotify

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/sdktest"
)

func TestAChangeIsQueuedWhenItsCallReturns(t *testing.T) {
	dir, q := t.TempDir(), Open()
	defer q.Close()
	watch, err := q.Add(dir, unix.IN_CREATE)
	sdktest.Must(t, err)
	sdktest.Must(t, os.WriteFile(filepath.Join(dir, "new file"), nil, 0o644))
	sdktest.Must(t, os.RemoveAll(dir))

	var events []Event
	sdktest.Equal(t, q.Drain(func(e Event) { events = append(events, e) }), true)
	if !slices.Equal(events, []Event{{watch, unix.IN_CREATE, "new file"}, {watch, unix.IN_IGNORED, ""}}) {
		t.Errorf("got %v", events)
	}
	sdktest.Equal(t, inUse.Load(), 0)
}

func TestAFolderThatChangesUnseenIsNotWatched(t *testing.T) {
	q := Open()
	defer q.Close()
	_, err := q.Add("/proc", unix.IN_CREATE)
	sdktest.Equal(t, errors.Is(err, ErrNotWatched), true)
	sdktest.Equal(t, inUse.Load(), 0)
}
