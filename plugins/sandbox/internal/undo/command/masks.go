package command

import (
	"cmp"
	"path/filepath"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
)

// masksOf returns the masks for a step's diffs: those of its checkout, and those of
// the .env files among ops, whose values may be in no file any more.
func (p project) masksOf(step *history.Step, ops []history.Op) *secrets.Masks {
	checkout := p.session.Root
	if !isRemoved(step) {
		checkout = cmp.Or(step.Worktree, checkout)
	}
	masks := secrets.Of(checkout, nil)
	for _, op := range ops {
		name := filepath.Base(op.Path)
		if !secrets.IsEnvFile(name) {
			continue
		}
		for _, state := range []history.State{op.Before, op.After} {
			text, _, _ := content(state) // what cannot be read is not shown either
			masks = masks.WithFile(name, text)
		}
	}
	return masks
}

// summaryOf returns the step's summary, such as its command, without secrets.
func (p project) summaryOf(step *history.Step) string {
	return secrets.Redact(secrets.Of(p.session.Root, nil).Text(step.Summary))
}
