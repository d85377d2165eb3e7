package queue

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/sdk/store"
)

// lookEvery is how often a landing looks for an outcome that comes in the middle of a leader's turn.
const lookEvery = 100 * time.Millisecond

// A Ticket is the Place of one of this process's landings. It is safe for concurrent use.
type Ticket struct {
	Place
	queue  Queue
	unlock func()
	left   sync.Once
}

// Rank returns the ticket's place among those that wait, counting from 1.
func (t *Ticket) Rank() int {
	ahead := slices.DeleteFunc(t.queue.Waiting(), func(p Place) bool { return p.path >= t.path })
	return len(ahead) + 1
}

// Await returns the ticket's outcome. Until there is one, it calls lead whenever
// no other landing leads. lead returns at once, and calls done when its turn is
// over, which may be after Await has returned. An error that it passes ends the wait.
func (t *Ticket) Await(ctx context.Context, lead func(done func(error))) (*Outcome, error) {
	waiting, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() {
		defer stop()
		for ticks := time.Tick(lookEvery); t.Status().Outcome == nil && waiting.Err() == nil; {
			select {
			case <-ticks:
			case <-waiting.Done():
			}
		}
	})
	for {
		err := t.takeTurn(waiting, lead)
		if outcome := t.Status().Outcome; outcome != nil {
			return outcome, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// takeTurn waits for the lead, and uses it unless the ticket has its outcome by then.
func (t *Ticket) takeTurn(ctx context.Context, lead func(done func(error))) error {
	unlock, err := store.Lock(ctx, filepath.Join(t.queue.dir, ".lead"))
	if err != nil {
		return err
	}
	if t.Status().Outcome != nil {
		unlock()
		return nil
	}
	ended := make(chan error, 1)
	lead(func(err error) {
		unlock()
		ended <- err
	})
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Leave gives up the place. It may be called more than once.
func (t *Ticket) Leave() {
	t.left.Do(func() {
		_ = os.Remove(t.path)
		_ = os.Remove(t.path + statusSuffix)
		t.unlock()
	})
}
