package command

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
)

const (
	// listedLines bounds one change's diffs in a list.
	listedLines = 40
	unbounded   = math.MaxInt
	// maxDiffed is the largest file that gets a diff.
	maxDiffed   = 1 << 20
	maxExpanded = 1000
)

func (p project) list(count uint, brief bool) error {
	var listed uint
	for step, err := range p.steps("") {
		switch {
		case err != nil && !history.IsDamaged(err):
			return err
		case listed == count:
			fmt.Fprintln(p.out, "There are older changes; raise -n to see them.")
			return nil
		case err != nil:
			fmt.Fprintln(p.out, "Warning:", terminal.Line(err.Error()))
		case brief:
			fmt.Fprintln(p.out, p.headline(step))
		default:
			if err := p.print(step, listedLines); err != nil {
				return err
			}
		}
		listed++
	}
	if listed == 0 {
		fmt.Fprintln(p.out, "No changes are recorded for this project.")
	}
	return nil
}

func (p project) headline(step *history.Step) string {
	main, _ := step.Main(p.session.Root)
	tool := terminal.Line(strings.TrimSpace(step.Tool + " " + step.Summary))
	line := fmt.Sprintf("%s  %s  %s  %s", step.ID, step.Time.Local().Format(time.DateTime), tool, p.describe(main))
	if others := step.Count() - 1; others > 0 {
		line += fmt.Sprintf(" (and %d more)", others)
	}
	return line
}

func (p project) describe(op history.Op) string {
	line := op.Action() + " " + strings.TrimPrefix(op.Path, p.session.Root+"/")
	if op.To != "" {
		line += " to " + strings.TrimPrefix(op.To, p.session.Root+"/")
	}
	return terminal.Line(line)
}

// print shows a step with about maxLines lines of diffs.
func (p project) print(step *history.Step, maxLines int) error {
	fmt.Fprintln(p.out, p.headline(step))
	ops := step.Ops
	// A list does not read all of a large deletion only to show its first lines.
	if maxLines == unbounded || step.Count() <= maxExpanded {
		var err error
		if ops, err = step.Expand(p.ctx, ""); err != nil {
			return err
		}
	}
	for _, op := range ops {
		if maxLines <= 0 {
			fmt.Fprintf(p.out, "[for the rest: lds undo show %s]\n", step.ID)
			break
		}
		if len(ops) > 1 {
			fmt.Fprintln(p.out, "===", p.describe(op))
		}
		diff, err := diffOf(op, maxLines)
		if err != nil {
			diff = fmt.Sprintf("no diff: %v\n", err)
		}
		fmt.Fprint(p.out, terminal.Text(diff))
		maxLines -= 1 + strings.Count(diff, "\n")
	}
	fmt.Fprintln(p.out)
	return nil
}

func diffOf(op history.Op, maxLines int) (string, error) {
	before, ok1, err1 := content(op.Before)
	after, ok2, err2 := content(op.After)
	var mode string
	if op.Before.Kind == history.File && op.After.Kind == history.File && op.Before.Mode != op.After.Mode {
		mode = fmt.Sprintf("mode %s, then %s\n", op.Before.Mode, op.After.Mode)
	}
	if !ok1 || !ok2 {
		return fmt.Sprintf("%sbinary or large: %d bytes, then %d\n", mode, op.Before.Size, op.After.Size), cmp.Or(err1, err2)
	}
	return mode + edit.Diff(before, after, maxLines), nil
}

// content returns the text that stands for a state in a diff, if there is one.
func content(s history.State) (_ string, ok bool, err error) {
	switch {
	case s.Kind == history.Link:
		return "link to " + s.Target + "\n", true, nil
	case s.Kind != history.File:
		return "", true, nil
	case s.Open == nil || s.Size > maxDiffed:
		return "", false, nil
	}
	r, err := s.Open()
	if err != nil {
		return "", false, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(r)
	return string(data), err == nil && text.IsText(data), err
}
