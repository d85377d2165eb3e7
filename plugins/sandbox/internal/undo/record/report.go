package record

import (
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// maxChanged and maxLosses bound a report's lists.
const maxChanged, maxLosses = 30, 10

// A loss is a change that cannot be undone.
type loss struct {
	path, why string
	op        history.Op
}

func opsOf(losses []loss) (ops []history.Op) {
	for _, lost := range losses {
		ops = append(ops, lost.op)
	}
	return ops
}

// A report gathers what the agent is told of a run. It names no hidden file.
type report struct {
	session *sdk.Session
	scope   *files.Scope
	changes sdk.Changes
	// base is where paths are shown from: the root, or the worktree that the run was in.
	base string

	losses      int
	overlapping []string
	// long says that the run lasted so long that some of the changes are probably a person's.
	long bool
}

// newReport returns the report of a run that could change the checkouts at tops.
func newReport(ctx context.Context, s *sdk.Session, tops []string) *report {
	r := &report{session: s, scope: files.NewScope(ctx, s), base: s.Root}
	if len(tops) == 1 && !roots.Within(tops[0], s.Root) {
		r.base = tops[0]
	}
	return r
}

func (r *report) add(start string, ops []history.Op, losses []loss) {
	if roots.Within(start, r.session.Root) {
		start = r.session.Root
	}
	top, err := r.scope.Resolve(start, files.Read)
	hidden := func(path string) bool { return err == nil && top.Hides(path) }

	for _, op := range history.Net(ops) {
		if len(r.changes.Changed) == maxChanged || hidden(op.Path) {
			r.changes.MoreChanged++
		} else {
			r.changes.Changed = append(r.changes.Changed, sdk.Change{Path: r.shown(op.Path), Kind: op.ChangeKind()})
		}
	}
	for _, lost := range losses {
		r.losses++
		if r.losses > maxLosses {
			continue
		}
		name := "a hidden path"
		if !hidden(lost.path) {
			name = r.shown(lost.path)
		}
		r.changes.CannotUndo = append(r.changes.CannotUndo, fmt.Sprintf("%s (%s)", name, lost.why))
	}
}

func (r *report) shown(path string) string {
	return clip.Line(strings.TrimPrefix(path, r.base+"/"), 300)
}

func (r *report) finish() sdk.Changes {
	if r.losses > maxLosses {
		r.changes.CannotUndo = append(r.changes.CannotUndo, fmt.Sprintf("%d more paths", r.losses-maxLosses))
	}
	if len(r.overlapping) > 0 {
		ids := strings.Join(r.overlapping[:min(len(r.overlapping), 3)], ", ")
		if len(r.overlapping) > 3 {
			ids += fmt.Sprintf(" and %d more", len(r.overlapping)-3)
		}
		r.changes.CannotUndo = append(r.changes.CannotUndo,
			"by this step alone, what changed during other runs at the same time; that is in "+ids)
	}
	if r.long {
		r.changes.CannotUndo = append(r.changes.CannotUndo, "by snapshot_id alone, since a person may have made some of "+
			"these changes while the run lasted; name each file or folder to put back")
	}
	return r.changes
}
