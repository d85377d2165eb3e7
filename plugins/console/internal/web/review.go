package web

import (
	"errors"
	"net/http"
	"slices"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/console/internal/board"
)

type reviewData struct {
	Head agentHead
	// Landing is set if the page shows work that waits for approval, and not the work as it is now.
	Landing *reports.Landing
	// Answered says that the landing that was asked for waits no longer.
	Answered bool
	// NoRepository says that the project is no git repository, so there is nothing to compare with.
	NoRepository bool
	Diffs        []reports.Diff
	Files        fileList
}

func (s *Site) review(look *board.Look, r *http.Request) (view, error) {
	head, err := headOf(look, r.PathValue("agent"), "review")
	if err != nil {
		return view{}, err
	}
	data := reviewData{Head: head}
	// The address names the request, so that other commits never take the place of those being read.
	id := r.FormValue("landing")
	switch i := slices.IndexFunc(head.queue, func(l reports.Landing) bool { return l.Request == id }); {
	case !s.board.Project.IsRepository():
		data.NoRepository = true
	case id == "":
		data.Diffs, err = look.Work(head.Name)
	case i < 0:
		data.Answered = true
	default:
		data.Landing = &head.queue[i]
		data.Head.Requests = slices.DeleteFunc(head.Requests, func(r request) bool { return r.ID == id })
		data.Diffs, err = look.WorkToLand(head.queue[i])
	}
	if errors.Is(err, overview.ErrNoCommand) {
		return view{}, errors.New("a review needs the git plugin, which is not installed")
	} else if err != nil {
		return view{}, err
	}

	var files []file
	for _, diff := range data.Diffs {
		for _, changed := range diff.Files {
			files = append(files, file{File: changed})
			if len(data.Diffs) > 1 && diff.Branch != nil {
				files[len(files)-1].Checkout = *diff.Branch
			}
		}
	}
	data.Files = s.listFiles(files, r)
	data.Files.Commentable = head.Connected
	return head.view(data), nil
}
