package disk_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestEntriesAreThoseThatPackageOSLists(t *testing.T) {
	top := t.TempDir()
	sdktest.Must(
		t,
		cmp.Or(os.Mkdir(top+"/folder", 0o700), os.Symlink("folder", top+"/link"), syscall.Mkfifo(top+"/fifo", 0o600)),
	)
	// These take several reads, and have names of every length.
	for i := range 750 {
		sdktest.Must(t, os.WriteFile(fmt.Sprint(top, "/", i, strings.Repeat(".", i%250)), nil, 0o600))
	}
	listed, err := os.ReadDir(top)
	sdktest.Must(t, err)
	var want []disk.Entry
	for _, entry := range listed {
		want = append(want, disk.Entry{Name: entry.Name(), Type: entry.Type()})
	}

	dir, err := disk.OpenDir(top, "")
	sdktest.Must(t, err)
	defer dir.Close()
	got, err := dir.Entries()
	sdktest.Must(t, err)
	slices.SortFunc(got, func(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) })
	sdktest.Equal(t, fmt.Sprint(got), fmt.Sprint(want))
}
