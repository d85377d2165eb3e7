package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// maxNamed bounds the paths that the text of a revert names in each of its lists.
const maxNamed = 50

// revert undoes what steps did from the time since on. With names, it does so only in those files and folders.
func (p project) revert(o options, steps []*history.Step, names []string, since int64) error {
	how := change.Undo{Force: o.force, DryRun: o.dryRun, Since: since, IfPlan: o.plan}
	for _, name := range names {
		path, err := p.resolve(name, steps)
		if err != nil {
			return err
		}
		how.Paths = append(how.Paths, path)
	}
	if len(names) > 0 {
		steps = slices.DeleteFunc(steps, func(s *history.Step) bool { return !slices.ContainsFunc(how.Paths, s.Touches) })
	}
	var removed []change.Left
	if o.since != "" && p.agent != "" && !namesRemoved(how.Paths, steps) {
		steps, removed = withoutRemoved(steps)
	}
	session, cleanUp, err := p.sessionFor(steps)
	if err != nil {
		return err
	}
	defer cleanUp()
	done, err := change.New(p.ctx, session, "lds undo", place.ForOperator(p.ctx, session)).Revert(p.view, steps, how)
	if unsure, ok := errors.AsType[change.UnsureError](err); ok {
		return p.askForNames(unsure)
	}
	if err != nil {
		return err
	}
	done.Left = append(removed, done.Left...)
	if done.ID != "" {
		p.tellAgents(steps, done)
	}
	if o.json {
		return p.revertJSON(steps, done, o.dryRun)
	}
	p.printRevert(steps, done, o.dryRun)
	return nil
}

// askForNames returns the refusal to revert changes that may be a person's.
func (p project) askForNames(unsure change.UnsureError) error {
	var list strings.Builder
	changes := history.Net(unsure.Changes)
	for _, op := range changes[:min(len(changes), maxNamed)] {
		fmt.Fprintf(&list, "  %s\n", p.describe(op))
	}
	if len(changes) > maxNamed {
		fmt.Fprintf(&list, "  and %d more, which --dry-run lists\n", len(changes)-maxNamed)
	}
	return sdk.Errorf(change.CodeConflict, "nothing was reverted: %w:\n%s"+
		"Add the files or folders to put back, or for all of it, add --if-plan %s", unsure, &list, unsure.Plan)
}

// resolve returns the path that a person has named, from the working folder if
// one of steps changed that, and otherwise from the root, as a list shows it.
func (p project) resolve(name string, steps []*history.Step) (string, error) {
	here, _ := os.Getwd()
	for _, dir := range []string{here, p.session.Root} {
		path := roots.Abs(dir, name)
		path = filepath.Join(roots.Real(filepath.Dir(path)), filepath.Base(path))
		if history.AnyTouches(steps, path) {
			return path, nil
		}
	}
	return "", sdk.Errorf(sdk.CodeNotFound, "nothing was reverted: %s is not among those changes", name)
}

func (p project) printRevert(steps []*history.Step, done change.Undone, dryRun bool) {
	for i, left := range done.Left {
		if i == maxNamed {
			fmt.Fprintf(p.out, "Not reverted: %d more\n", len(done.Left)-i)
			break
		}
		fmt.Fprintf(p.out, "Not reverted: %s: %s\n", terminal.Line(p.shown(left.Path)), left.Why)
	}
	switch changes := history.Net(done.Ops); {
	case len(done.Ops) == 0:
		fmt.Fprintln(p.out, "Nothing to revert.")
	case dryRun:
		for _, step := range steps {
			fmt.Fprintln(p.out, "Would revert", p.headline(step))
		}
		for _, op := range changes {
			fmt.Fprintf(p.out, "Would be %s: %s\n", op.ChangeKind(), terminal.Line(p.shown(op.Path)))
		}
		if len(done.Unsure) > 0 {
			fmt.Fprintf(p.out, "That may take back a person's changes. To do it anyway, add --if-plan %s\n", done.Plan)
		}
	default:
		for _, step := range steps {
			fmt.Fprintln(p.out, "Reverted", p.headline(step))
		}
		if done.Freed > 0 {
			fmt.Fprintf(p.out, "The disk is full, so %d files that the runs had made were not kept.\n", done.Freed)
		}
		fmt.Fprintf(p.out, "To take this back: lds undo %s\n", done.ID)
	}
}

// tellAgents tells the agents whose steps were undone, if they are still at work.
func (p project) tellAgents(steps []*history.Step, done change.Undone) {
	ids := map[string][]string{}
	for _, step := range steps {
		if step.Owner != "" && claims.Live(p.session.StateDir, step.Owner) {
			ids[step.Owner] = append(ids[step.Owner], step.ID)
		}
	}
	var paths []string
	for _, op := range history.Net(done.Ops) {
		paths = append(paths, p.shown(op.Path))
	}
	// Hidden files' names are not for the agent.
	if root, err := files.NewScope(p.ctx, p.session).Resolve("", files.Read); err == nil {
		paths = slices.DeleteFunc(paths, func(path string) bool { return root.Hides(roots.Abs(p.session.Root, path)) })
	}
	// The message comes as the user's, so a name that an agent chose must not pass for a sentence of it.
	for i, path := range paths {
		paths[i] = strconv.Quote(path)
	}
	for owner, own := range ids {
		message := fmt.Sprintf("I have undone %s with `lds undo`. That changed %s. Read those files again before you go on.",
			firstFew(own), firstFew(paths))
		if err := agents.Tell(p.session.StateDir, owner, message); err != nil {
			sdk.Logger(p.ctx).Warn("the agent could not be told", "agent", owner, "error", err)
		}
	}
}

func firstFew(names []string) string {
	const few = 10
	text := clip.Line(strings.Join(names[:min(len(names), few)], ", "), 1500)
	if len(names) > few {
		text += fmt.Sprintf(" and %d more", len(names)-few)
	}
	return text
}
