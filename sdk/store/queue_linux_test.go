package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
	"github.com/lds/lds/sdk/store"
)

// blocked counts those who are asleep in the kernel, waiting for a lock on the file.
func blocked(t *testing.T, path string) (n int) {
	info, err := os.Stat(path)
	sdktest.Must(t, err)
	inode := fmt.Sprintf(":%d ", info.Sys().(*syscall.Stat_t).Ino)
	for line := range strings.Lines(sdktest.ReadFile(t, "/proc/locks")) {
		if strings.Contains(line, "->") && strings.Contains(line, inode) {
			n++
		}
	}
	return n
}

func TestWaitersSleepAndGetTheLockInOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := store.Lock(t.Context(), path)
	sdktest.Must(t, err)
	impatient, giveUp := context.WithCancel(t.Context())
	order, gaveUp := make(chan int, 17), make(chan error, 1)
	var waiters sync.WaitGroup
	for i := range 16 {
		waiters.Go(func() {
			if i == 3 {
				_, err := store.Lock(impatient, path)
				gaveUp <- err
			} else if unlock, err := store.Lock(t.Context(), path); err == nil {
				order <- i
				unlock()
			}
		})
		sdktest.Eventually(t, "one more to wait", func() bool { return blocked(t, path) == i+1 })
	}
	giveUp()
	sdktest.Equal(t, errors.Is(<-gaveUp, context.Canceled), true)

	// The holder asks again at once, and must go to the end of the queue.
	unlock()
	unlock, err = store.Lock(t.Context(), path)
	sdktest.Must(t, err)
	order <- 16
	unlock()
	waiters.Wait()
	close(order)
	var got []int
	for i := range order {
		got = append(got, i)
	}
	if len(got) != 16 || !slices.IsSorted(got) {
		t.Errorf("the order was %v", got)
	}
}
