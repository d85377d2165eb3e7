package web

import (
	"net/http"
	"slices"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/console/internal/board"
	"github.com/lds/lds/sdk/requests"
)

// lastLines is the end of a run's output, as it is shown among other things.
var lastLines = runs.View{Limit: 4 << 10, Tail: new(8), Clean: true}

type homeData struct {
	Requests []request
	// Agents are those of interest, and Gone the rest, latest first.
	Agents, Gone []overview.Agent
	// Ownerless are the worktrees that no agent on record has.
	Ownerless []reports.Checkout
	Landings  []landing
	Grants    []requests.Grant
}

// A request is a pending one.
type request struct {
	requests.Filed
	// IsLanding says that it is answered on its agent's review page, where its commits are shown.
	IsLanding bool
}

type landing struct {
	reports.Landing
	// Output has the last lines of each check that is running or has failed, by its run's id.
	Output map[string]string
}

func (s *Site) home(look *board.Look, _ *http.Request) (view, error) {
	checkouts, queue := look.Checkouts(), look.Landings()
	data := homeData{Requests: requestsOf(look.Pending(), queue), Grants: look.Grants()}
	owned := map[string]bool{}
	for _, agent := range look.Agents(checkouts) {
		if !agent.IsOfInterest() {
			data.Gone = append(data.Gone, agent)
			continue
		}
		data.Agents = append(data.Agents, agent)
		for _, checkout := range agent.Checkouts {
			owned[checkout.Path] = true
		}
	}
	slices.Reverse(data.Gone)
	for _, checkout := range checkouts {
		if !checkout.Main && !owned[checkout.Path] {
			data.Ownerless = append(data.Ownerless, checkout)
		}
	}
	for _, queued := range queue {
		data.Landings = append(data.Landings, withOutput(look, queued))
	}
	return view{Template: "home", Data: data}, nil
}

func requestsOf(pending []requests.Filed, queue []reports.Landing) (all []request) {
	for _, filed := range pending {
		isLanding := slices.ContainsFunc(queue, func(l reports.Landing) bool { return l.Request == filed.ID })
		all = append(all, request{Filed: filed, IsLanding: isLanding})
	}
	return all
}

func withOutput(look *board.Look, queued reports.Landing) landing {
	shown := landing{Landing: queued, Output: map[string]string{}}
	for _, check := range queued.Checks {
		if check.State == "passed" {
			continue
		}
		if run, err := look.Run(check.RunID, lastLines); err == nil { // one that is pending has no run yet
			shown.Output[check.RunID] = runs.JoinLines(run.Stdout, run.Stderr)
		}
	}
	return shown
}
