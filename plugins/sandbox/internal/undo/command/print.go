package command

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/lds/lds/internal/secrets"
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

func (p project) list(o options) error {
	steps, damaged, more, err := p.page(o)
	if err != nil {
		return err
	}
	if o.json {
		return p.listJSON(steps, damaged, more)
	}
	for _, problem := range damaged {
		fmt.Fprintln(p.out, "Warning:", terminal.Line(problem))
	}
	for _, step := range steps {
		if o.brief {
			fmt.Fprintln(p.out, p.headline(step))
		} else if err := p.print(step, listedLines); err != nil {
			return err
		}
	}
	if more {
		fmt.Fprintln(p.out, "There are older changes; raise -n to see them.")
	} else if len(steps)+len(damaged) == 0 {
		fmt.Fprintln(p.out, "No changes are recorded for this project.")
	}
	return nil
}

func (p project) headline(step *history.Step) string {
	main, _ := step.Main("/")
	tool := terminal.Line(strings.TrimSpace(step.Tool + " " + p.summaryOf(step)))
	if step.Owner != "" {
		tool = terminal.Line(step.Owner) + "  " + tool
	}
	line := fmt.Sprintf("%s  %s  %s  %s", step.ID, step.Time.Local().Format(time.DateTime), tool, p.describe(main))
	if others := step.Count() - 1; others > 0 {
		line += fmt.Sprintf(" (and %d more)", others)
	}
	if undone := p.undone[step.ID]; undone.Partly {
		line += " [partly undone]"
	} else if undone.By != "" {
		line += " [undone]"
	}
	return line
}

func (p project) describe(op history.Op) string {
	line := op.Action() + " " + p.shown(op.Path)
	if op.To != "" {
		line += " to " + p.shown(op.To)
	}
	return terminal.Line(line)
}

// shown returns a path from the root, if it lies there.
func (p project) shown(path string) string { return strings.TrimPrefix(path, p.session.Root+"/") }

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
	masks := p.masksOf(step, ops)
	for _, op := range ops {
		if maxLines <= 0 {
			fmt.Fprintf(p.out, "[for the rest: lds undo show %s]\n", step.ID)
			break
		}
		if len(ops) > 1 {
			fmt.Fprintln(p.out, "===", p.describe(op))
		}
		diff, err := diffOf(op, maxLines, masks)
		if err != nil {
			diff = fmt.Sprintf("no diff: %v\n", err)
		}
		fmt.Fprint(p.out, terminal.Text(diff))
		maxLines -= 1 + strings.Count(diff, "\n")
	}
	fmt.Fprintln(p.out)
	return nil
}

func diffOf(op history.Op, maxLines int, masks *secrets.Masks) (string, error) {
	before, ok1, err1 := content(op.Before)
	after, ok2, err2 := content(op.After)
	var mode string
	if op.Before.Kind == history.File && op.After.Kind == history.File && op.Before.Mode != op.After.Mode {
		mode = fmt.Sprintf("mode %s, then %s\n", op.Before.Mode, op.After.Mode)
	}
	if op.SetsFileMode() {
		return mode, nil
	}
	if !ok1 || !ok2 {
		sizes := fmt.Sprintf("binary, large or not kept: %d bytes, then %d\n", op.Before.Size, op.After.Size)
		return mode + sizes, cmp.Or(err1, err2)
	}
	return mode + edit.MaskedDiff(before, after, maxLines, masks), nil
}

// content returns the text that stands for a state in a diff, if there is one.
func content(s history.State) (_ string, ok bool, err error) {
	switch {
	case s.Kind == history.Link:
		return "link to " + s.Target + "\n", true, nil
	case s.Kind == history.Ref:
		shown, _, _ := strings.Cut(s.Target, "\x00")
		return shown + "\n", true, nil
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
