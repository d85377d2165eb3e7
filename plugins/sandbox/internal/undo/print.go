package undo

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/sandbox/internal/edit"
	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/plugins/sandbox/internal/text"
)

const (
	// listedLines bounds one change's diffs in a list.
	listedLines = 40
	unbounded   = math.MaxInt
	// maxDiffed is the largest file that gets a diff.
	maxDiffed = 1 << 20
)

func (p project) list(count uint, brief bool) error {
	steps, err := p.recent(func(_ *history.Step, taken int) bool { return uint(taken) <= count })
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		fmt.Fprintln(p.out, "No changes are recorded for this project.")
	}
	for i, step := range steps {
		switch {
		case uint(i) == count:
			fmt.Fprintln(p.out, "There are older changes; raise -n to see them.")
		case brief:
			fmt.Fprintln(p.out, p.headline(step))
		default:
			if err := p.print(step, listedLines); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p project) headline(step *history.Step) string {
	main, _ := step.Main(p.session.Root)
	line := fmt.Sprintf("%s  %s  %s  %s", step.ID, step.Time.Local().Format(time.DateTime), step.Tool, p.describe(main))
	if len(step.Ops) > 1 {
		line += fmt.Sprintf(" (and %d more)", len(step.Ops)-1)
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
	for _, op := range step.Ops {
		if maxLines <= 0 {
			fmt.Fprintf(p.out, "[for the rest: lds undo show %s]\n", step.ID)
			break
		}
		if len(step.Ops) > 1 {
			fmt.Fprintln(p.out, "===", p.describe(op))
		}
		diff, err := diffOf(op, maxLines)
		if err != nil {
			return err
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
