package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

func TestParallelUpdatesAllLand(t *testing.T) {
	file := store.File[int]{Path: filepath.Join(t.TempDir(), "new", "count.json"), Version: 1}
	var updates sync.WaitGroup
	for range 20 {
		updates.Go(func() {
			if err := file.Update(t.Context(), func(n *int) error { *n++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	updates.Wait()
	err := file.Update(t.Context(), func(n *int) error { *n = 0; return errors.ErrUnsupported })
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a failed change gave %v", err)
	}
	if n, err := file.Read(); n != 20 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	if info, err := os.Stat(file.Path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAWriteKeepsTheModeAndClearsWhatAKillLeft(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"file", ".lds-write.tmp"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	err := store.WriteFile(filepath.Join(dir, "file"), []byte("newer"), 0o600)
	entries, _ := os.ReadDir(dir)
	if info, _ := entries[0].Info(); err != nil || len(entries) != 1 || info.Mode() != 0o700 || info.Size() != 5 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestANewerOrDamagedFileIsLeftAlone(t *testing.T) {
	file := store.File[int]{Path: filepath.Join(t.TempDir(), "count.json"), Version: 1}
	for _, text := range []string{`{"version":2,"data":5}`, `{"version":1,"da`} {
		if err := store.WriteFile(file.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := file.Update(t.Context(), func(*int) error { return nil })
		kept, _ := os.ReadFile(file.Path)
		if err == nil || sdk.AsError(err).Code != store.CodeUnreadable || string(kept) != text {
			t.Errorf("%s became %s: %v", text, kept, err)
		}
	}
}
