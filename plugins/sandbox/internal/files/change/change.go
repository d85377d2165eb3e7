// Package change makes every change to the project's files. Each is planned in
// full, saved in the history, and only then applied, under its checkout's lock.
//
// A person takes no lock. So a file is replaced only if it is still as the plan
// found it; if not, the change is taken back and planned again.
//
// The new file is swapped with the old, which is then checked. A save that met the
// swap and cannot be put back becomes a step of its own. A save can still be lost if
// lds is killed between the swap and the check, or if the file system cannot swap
// two names and the save falls between the check and the rename. A kill can leave a
// temporary file beside the real one, which the next write in that folder removes.
//
// On Linux, a file that a program holds open for writing is changed in place, so that the program's
// later writes are kept. Otherwise it is replaced: other hard links keep the old content, and extended
// attributes are not carried over. On a file system that cannot swap two names, such as NFS, a save in
// the very instant of an edit can be lost.
package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
)

// CodeConflict means that a change cannot be made, or undone, as the files now stand.
const CodeConflict = "conflict"

// maxAttempts bounds how often a change is planned.
const maxAttempts = 30

// A Change is one call's change. Use it once.
type Change struct {
	ctx     context.Context
	session *sdk.Session
	tool    string
	place   *place.Place
	limits  limits.Limits
	// paths holds those that have been allowed.
	paths   map[string]files.Path
	folders folders

	ops     []history.Op
	planned overlay
	// undoing lets a folder that has gained other files stay. ofProgram is the step's.
	undoing, ofProgram bool
	// undoes are the steps that the plan takes back.
	undoes []history.Undoing
	// added is the text that the plan's only op adds to a large file.
	added string
	// applied, if set, is called with the step that has been made, under the lock.
	applied func(*history.Log, *history.Step)
	// rescued are saves of another program's that met the change midway.
	rescued []rescued
}

// New begins a change, which the history will put down to tool.
func New(ctx context.Context, s *sdk.Session, tool string, at *place.Place) *Change {
	return &Change{
		ctx:     ctx,
		session: s,
		tool:    tool,
		place:   at,
		paths:   map[string]files.Path{},
		folders: folders{session: s},
	}
}

// A changedError says that a file is no longer as the plan found it.
type changedError struct{ path string }

func (e changedError) Error() string { return e.path + " has just been changed by another program" }

// commit calls plan, and applies what it planned. It returns the new step's id,
// or "" if there was nothing to do. The step goes to the Log of the checkout that
// holds paths, or to the root's if they lie in several. plan may be called again.
func (c *Change) commit(paths []string, plan func() error) (id string, err error) {
	if c.limits, err = limits.Get(c.session); err != nil {
		return "", err
	}
	top := history.Top(c.session, paths[0])
	for _, path := range paths[1:] {
		if history.Top(c.session, path) != top {
			top = history.Top(c.session, c.session.Root)
			break
		}
	}
	log := history.For(c.session, top)
	if c.undoing {
		log.KeepHome()
	}
	unlock, err := log.Lock(c.ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	defer c.folders.close()
	for range maxAttempts {
		id, err = c.attempt(log, plan)
		if err := c.keepRescued(log); err != nil {
			return "", err
		}
		if _, changed := errors.AsType[changedError](err); !changed {
			return id, err
		}
	}
	return "", sdk.Errorf(CodeConflict, "nothing was changed: %v, %d times in a row; try again", err, maxAttempts)
}

func (c *Change) attempt(log *history.Log, plan func() error) (id string, err error) {
	c.ops, c.planned = nil, nil
	c.folders.close()
	if err := plan(); err != nil || len(c.ops) == 0 {
		return "", err
	}
	step := &history.Step{Tool: c.tool, Owner: c.session.Owner, OfProgram: c.ofProgram, Undoes: c.undoes, Ops: c.ops}
	drop, err := log.Add(c.ctx, step, log.Now())
	if disk.IsAbsent(err) {
		return "", changedError{"a file"}
	}
	if err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	done, err := c.apply(c.ctx, step.Ops)
	if err == nil {
		if c.applied != nil {
			c.applied(log, step)
		}
		log.Prune(c.limits, time.Now())
		return step.ID, nil
	}
	if failure := c.takeBack(step.Ops[:done]); failure != nil {
		code := CodeConflict
		if _, changed := errors.AsType[changedError](err); !changed {
			code = sdk.AsError(err).Code
		}
		return "", sdk.Errorf(code, "%v. The change is half made; %s in the history undoes it", err, step.ID)
	}
	drop()
	if c.ctx.Err() != nil {
		err = fmt.Errorf("nothing was changed: %w", err)
	}
	return "", err
}

// keepRescued makes a step of the rescued saves, and removes their temporary files.
func (c *Change) keepRescued(log *history.Log) error {
	for _, save := range c.rescued {
		op, temp := save.op, save.temp
		step := &history.Step{Tool: "another program, during " + c.tool, Ops: []history.Op{op}}
		if _, err := log.Add(context.WithoutCancel(c.ctx), step, log.Now()); err != nil {
			return fmt.Errorf("another program saved %s meanwhile, and its text is left in %s: %w", op.Path, temp, err)
		}
		if dir, name, err := c.folders.parentOf(temp); err == nil {
			_ = dir.Remove(name)
		}
	}
	c.rescued = nil
	return nil
}
