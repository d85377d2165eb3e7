package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/requests"
)

const (
	// landingRequest is the kind of a request to land.
	landingRequest = "landing"
	// commitsInRequest bounds the commits that a request lists.
	commitsInRequest = 20
	// lookForAnswer is how often a landing looks whether a person has answered.
	lookForAnswer = 200 * time.Millisecond
)

// awaitApproval files the landing as a request, and returns nil once a person has allowed it.
// Meanwhile it answers each call that asks for the landing's result with the pending request.
func (b *backgroundLanding) awaitApproval(ctx context.Context, outcome *queue.Outcome) error {
	s, ticket := b.request.from.Session, b.ticket.Load()
	request, err := b.request.forApproval(ctx, outcome)
	if err != nil {
		return err
	}
	reply := make(chan error, 1)
	for ticks := time.Tick(lookForAnswer); ; {
		err := requests.Ask(ctx, s, request)
		filed, ok := requests.From(err)
		if !ok || filed.State != requests.Pending {
			reply <- nil
			return err
		}
		reply <- err
		if outcome.Request != filed.ID {
			outcome.Request = filed.ID
			_ = ticket.SetStatus(queue.Status{State: queue.AwaitingApproval, Outcome: outcome}) // only for those who watch
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case reply = <-b.inquiries:
		case <-ticks:
			reply = make(chan error, 1)
		}
	}
}

// forApproval returns the request to land the work. A yes holds for exactly its commit and those concerns.
func (r *landRequest) forApproval(ctx context.Context, outcome *queue.Outcome) (requests.Request, error) {
	query := git.LogQuery{Revision: outcome.Before + ".." + r.work.SHA, Limit: commitsInRequest}
	commits, more, err := r.from.Log(ctx, query)
	lines := []string{fmt.Sprintf("%s onto %s", r.work.SHA, r.work.Into)}
	for _, concern := range outcome.Concerns {
		lines = append(lines, clip.String(concern, 1500))
	}
	for _, commit := range commits {
		lines = append(lines, commit.ShortSHA+" "+clip.Line(commit.Summary, 100))
	}
	if more {
		lines = append(lines, "and older commits")
	}
	return requests.Request{
		Kind: landingRequest, Subject: strings.ToValidUTF8(strings.Join(lines, "\n"), "?"), Once: true,
		Text: fmt.Sprintf("land %s on %s (%s)",
			r.work.Branch, r.work.Into, strings.TrimSuffix(strings.Join(outcome.Concerns, " "), ".")),
	}, err
}
