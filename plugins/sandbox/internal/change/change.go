// Package change makes every change to the project's files. Each is planned in
// full, saved in the history, and only then applied, all under one lock.
package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// CodeConflict means that a change cannot be undone as the files now stand.
const CodeConflict = "conflict"

// A Change is one call's change. Use it once.
type Change struct {
	ctx     context.Context
	session *sdk.Session
	tool    string
	scope   *files.Scope
	log     history.Log
	limits  limits.Limits

	ops     []history.Op
	planned overlay
	paths   map[string]files.Path
	// undoing lets a folder that has gained other files stay.
	undoing bool
}

// New begins a change, which the history will put down to tool.
func New(ctx context.Context, s *sdk.Session, tool string) *Change {
	return &Change{
		ctx:     ctx,
		session: s,
		tool:    tool,
		scope:   files.NewScope(ctx, s),
		log:     history.Open(s),
		paths:   map[string]files.Path{},
	}
}

// resolve judges a name that the agent gave.
func (c *Change) resolve(name string, use files.Use) (files.Path, error) {
	p, err := c.scope.Resolve(name, use)
	if err == nil {
		c.paths[p.Abs()] = p
	}
	return p, err
}

// path judges a resolved path that comes from the history or from a listing.
func (c *Change) path(abs string) (files.Path, error) {
	if p, ok := c.paths[abs]; ok {
		return p, nil
	}
	p, err := c.resolve(abs, files.Entry)
	if err == nil && p.Abs() != abs {
		err = sdk.Errorf(CodeConflict, "a folder above %s has since become a link", abs)
	}
	return p, err
}

// commit calls plan, and applies what it planned. It returns the new step's
// id, or "" if there was nothing to do.
func (c *Change) commit(plan func() error) (id string, err error) {
	if c.limits, err = limits.Get(c.session); err != nil {
		return "", err
	}
	unlock, err := c.log.Lock(c.ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := plan(); err != nil || len(c.ops) == 0 {
		return "", err
	}

	step := &history.Step{Tool: c.tool, Root: c.session.Root, Ops: c.ops}
	for checkout := range roots.Enclosing(c.ops[len(c.ops)-1].Path) {
		if checkout.Linked() {
			step.Worktree = checkout.Path
			break
		}
	}
	drop, err := c.log.Add(step)
	if err != nil {
		return "", err
	}
	done, err := c.apply(step.Ops)
	if err == nil {
		c.log.Prune(c.limits, time.Now())
		return step.ID, nil
	}
	if _, failure := c.apply(inverse(step.Ops[:done])); failure != nil {
		return "", fmt.Errorf("%w. The change is half made; %s in the history undoes it", err, step.ID)
	}
	drop()
	return "", err
}

func inverse(ops []history.Op) []history.Op {
	inverted := make([]history.Op, 0, len(ops))
	for _, op := range slices.Backward(ops) {
		inverted = append(inverted, op.Inverse())
	}
	return inverted
}

// apply carries out ops until one fails, and returns how many came before it.
func (c *Change) apply(ops []history.Op) (done int, err error) {
	for i, op := range ops {
		// A rename replaces a file in one go, so the name is never missing.
		if i+1 < len(ops) && ops[i+1].To == op.Path && op.Action() == "deleted" && op.Before.Kind != history.Folder {
			continue
		}
		if err := c.applyOne(op); err != nil {
			return i, err
		}
	}
	return len(ops), nil
}

func (c *Change) applyOne(op history.Op) error {
	p, err := c.path(op.Path)
	if err != nil {
		return err
	}
	if op.To != "" {
		to, err := c.path(op.To)
		if err != nil {
			return err
		}
		return p.Rename(to)
	}
	switch op.After.Kind {
	case history.Absent:
		// ENOTEMPTY counts as fs.ErrExist.
		if err := p.Remove(); !c.undoing || !errors.Is(err, fs.ErrExist) {
			return err
		}
	case history.Folder:
		if err := p.Mkdir(op.After.Mode | 0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
	case history.Link:
		return p.Symlink(op.After.Target)
	case history.File:
		content, err := op.After.Open()
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		if op.Before.Kind == history.File && op.Before.Mode == op.After.Mode && !c.undoing {
			return p.Write(content, 0)
		}
		return p.Write(content, op.After.Mode)
	}
	return nil
}
