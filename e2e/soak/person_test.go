package soak

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// A person appends to the shared file, with no lock, while the agents do.
type person struct {
	t       *testing.T
	world   *rig.World
	saved   []string
	stopped atomic.Bool
	saving  sync.WaitGroup
}

func startSaving(t *testing.T, w *rig.World) *person {
	p := &person{t: t, world: w}
	p.saving.Go(func() {
		for i := 0; !p.stopped.Load(); i++ {
			if err := p.save(fmt.Sprintf("person line %d\n", i)); err != nil {
				t.Errorf("the person could not save: %v", err)
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	})
	return p
}

func (p *person) save(line string) error {
	f, err := os.OpenFile(p.world.Dir+"/"+sharedFile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err = f.WriteString(line); err == nil {
		p.saved = append(p.saved, line)
	}
	return errors.Join(err, f.Close())
}

// stopAndVerify requires each save to be in the file or, if it met a write in the
// instant of its swap, in a step of its own.
func (p *person) stopAndVerify() {
	p.stopped.Store(true)
	p.saving.Wait()
	w := p.world
	kept, setAside := sdktest.ReadFile(p.t, w.Dir, sharedFile), 0
	for step := range strings.Lines(w.Run(w.Host, "undo", "--brief", "-n", "100000")) {
		if strings.Contains(step, "another program") {
			kept += w.Run(w.Host, "undo", "show", strings.Fields(step)[0]) + "\n"
			setAside++
		}
	}
	for _, line := range p.saved {
		if !strings.Contains(kept, line) {
			p.t.Errorf("the person's %q is in neither the file nor the history", line)
		}
	}
	p.t.Logf("the person saved %d times, and %d saves were set aside in the history", len(p.saved), setAside)
}
