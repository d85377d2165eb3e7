package tools

import (
	"context"
	"slices"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

type resultsArgs struct {
	ID         *string       `json:"test_id" desc:"Show this test; without it, list results" code:"invalid_test_id"`
	Screenshot *int          `json:"screenshot" desc:"With test_id: the step_index whose image to add"`
	Status     queue.Verdict `json:"status,omitempty" desc:"List only these results" enum:"passed,failed,blocked,skipped"`
	Since      queue.Stamp   `json:"since,omitempty" max:"100" desc:"List only results from this ISO date on"`
	Limit      int           `json:"limit" desc:"The most to list" default:"100" min:"1"`
}

func getResults(ctx context.Context, c call, args resultsArgs) (any, error) {
	switch {
	case args.Since != "" && args.Since.Time().IsZero():
		return nil, invalid("since must be a date such as 2026-04-06, or a time such as 2026-04-06T12:00:00Z")
	case args.ID != nil:
		return oneResult(c, *args.ID, args.Screenshot)
	case args.Screenshot != nil:
		return nil, invalid("screenshot needs a test_id")
	}
	return listResults(ctx, c, args)
}

func oneResult(c call, id string, screenshot *int) (any, error) {
	notFound := func(format string, arg any) error {
		return sdk.Errorf(sdk.CodeNotFound, format, id, arg).WithDetails(idArg{id})
	}
	t, err := c.Get(id)
	switch {
	case err != nil:
		return nil, err
	case t.State != queue.Results:
		return nil, notFound("%q has no result: it is in %s/", t.State)
	case screenshot == nil:
		return c.shown(t).JSON(), nil
	}
	var available []int
	for _, r := range t.StepResults {
		if r.Screenshot == "" {
			continue
		}
		available = append(available, r.Index)
		if r.Index == *screenshot {
			mimeType, data, err := c.Screenshot(r.Screenshot)
			return sdk.Content{
				Blocks: []sdk.Block{
					sdk.TextBlock(clip.String(c.shown(t).JSON(), c.session.MaxOutput)),
					sdk.ImageBlock(mimeType, data),
				},
			}, err
		}
	}
	return nil, notFound("%q has no screenshot of that step; the steps that have one: %v", available)
}

func listResults(ctx context.Context, c call, args resultsArgs) (string, error) {
	list, err := c.List(ctx, queue.Results)
	if err != nil {
		return "", err
	}
	since := args.Since.Time()
	tests := slices.DeleteFunc(list.Tests, func(t *queue.Test) bool {
		return args.Status != "" && t.Result != args.Status || t.CompletedAt.Time().Before(since)
	})
	var out text
	if len(tests) == 0 {
		out.line("No test results found.")
	} else {
		out.line("📊 Test Results (%d):", len(tests))
	}
	for _, t := range tests[:min(len(tests), args.Limit)] {
		t = c.shown(t)
		out.line("\n%s %s\n   ID: %s | Result: %s", t.Result.Icon(), t.Name, t.ID, t.Result.Upper())
		out.line("   Completed: %s\n   Summary: %s", string(t.CompletedAt), t.Summary)
	}
	if more := len(tests) - args.Limit; more > 0 {
		out.line("\n%d older result(s) not shown; raise limit, or filter.", more)
	}
	return out.end(list.Unreadable...), nil
}
