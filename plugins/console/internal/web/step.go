package web

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/console/internal/board"
)

type stepData struct {
	reports.Step
	Files fileList
}

func (s *Site) step(look *board.Look, r *http.Request) (view, error) {
	step, err := look.Step(r.PathValue("step"))
	if err != nil {
		return view{}, err
	}
	files := make([]file, len(step.Paths))
	for i, path := range step.Paths {
		f := file{File: reports.File{Path: path.Path, Kind: path.Action}}
		if path.To != "" {
			f.Path, f.OldPath = path.To, path.Path
		}
		switch {
		case strings.HasPrefix(path.Diff, "@@ "):
			f.Patch, f.Added, f.Removed = path.Diff, strings.Count(path.Diff, "\n+"), strings.Count(path.Diff, "\n-")
		case path.Diff == "" && step.Truncated:
			f.Note = "The step is too large for this diff to be shown."
		default:
			f.Note = path.Diff
		}
		files[i] = f
	}
	return view{Template: "step", Title: "A step", Data: stepData{Step: step.Step, Files: s.listFiles(files, r)}}, nil
}

// maxPreviewed bounds the files that the preview of an undo lists.
const maxPreviewed = 500

type undoData struct {
	Step reports.Step
	board.Undo
	Effect reports.Revert
	// More counts the files that are not listed.
	More int
	// Refusal says why there is nothing to confirm.
	Refusal string
}

func undoOf(r *http.Request) board.Undo {
	return board.Undo{Step: r.PathValue("step"), SinceOf: r.FormValue("since_of"), Force: r.FormValue("force") == "true"}
}

func (s *Site) undoPreview(look *board.Look, r *http.Request) (view, error) {
	data := undoData{Undo: undoOf(r)}
	step, err := look.Step(data.Undo.Step)
	if err != nil {
		return view{}, err
	}
	data.Step = step.Step
	// The preview is of a forced undo, which names the later changes that it would replace.
	data.Force = true
	if data.Effect, err = look.Preview(data.Undo); err != nil {
		data.Refusal = err.Error()
	}
	if data.More = len(data.Effect.Paths) - maxPreviewed; data.More > 0 {
		data.Effect.Paths = data.Effect.Paths[:maxPreviewed]
	}
	return view{Template: "undo", Title: "Undo", Data: data}, nil
}

func (s *Site) undo(ctx context.Context, r *http.Request) (reply, error) {
	plan := r.FormValue("plan")
	if plan == "" {
		return reply{}, errors.New("an undo needs the plan from its preview")
	}
	effect, err := s.board.Undo(ctx, undoOf(r), plan)
	if err != nil || effect.ID == "" {
		return reply{Message: "There was nothing to undo."}, err
	}
	return reply{Message: "Undone: " + count(len(effect.Paths), "file") + ".", Next: s.at("steps", effect.ID)}, nil
}
