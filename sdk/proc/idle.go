package proc

import (
	"os/exec"
	"sync"
	"time"

	"github.com/lds/lds/sdk/protocol/wrapper"
)

// idleFor is how long a wrapper's process waits for another run.
const idleFor = 5 * time.Minute

// idleWrappers are those of this process.
var idleWrappers = wrapperPool{idle: map[wrapperKey]idleWrapper{}}

// A wrapperPool keeps one idle process for each wrapper and agent.
type wrapperPool struct {
	mu   sync.Mutex
	idle map[wrapperKey]idleWrapper
}

type wrapperKey struct{ program, owner string }

type idleWrapper struct {
	*wrapper.Process
	expiry *time.Timer
}

// start gives job to the idle process, or else to a new one.
func (w *wrapperPool) start(key wrapperKey, job wrapper.Job, streams wrapper.Streams) (*wrapper.Process, error) {
	w.mu.Lock()
	found, ok := w.idle[key]
	delete(w.idle, key)
	w.mu.Unlock()
	if ok && found.expiry.Stop() && found.Reuse(job, streams) {
		return found.Process, nil
	}
	return wrapper.Start(job, streams, func(cmd *exec.Cmd, exited <-chan struct{}) error {
		release, err := startTied(cmd)
		if err == nil {
			go func() {
				<-exited
				release()
			}()
		}
		return err
	})
}

// put keeps an idle process, in place of any other.
func (w *wrapperPool) put(key wrapperKey, process *wrapper.Process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if earlier, ok := w.idle[key]; ok {
		earlier.expiry.Stop()
		earlier.Close()
	}
	w.idle[key] = idleWrapper{process, time.AfterFunc(idleFor, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		process.Close()
		if w.idle[key].Process == process {
			delete(w.idle, key)
		}
	})}
}
