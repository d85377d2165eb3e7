package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

type pendingArgs struct {
	Tag      string `json:"tag,omitempty" desc:"Only tests with this tag" max:"100"`
	Priority string `json:"priority,omitempty" desc:"Only tests of this priority" enum:"critical,high,medium,low"`
}

func getPending(ctx context.Context, c call, args pendingArgs) (string, error) {
	list, err := c.List(ctx, queue.Pending)
	if err != nil {
		return "", err
	}
	for i, t := range list.Tests {
		list.Tests[i] = c.shown(t)
	}
	tests := slices.DeleteFunc(list.Tests, func(t *queue.Test) bool {
		return args.Tag != "" && !slices.Contains(t.Tags, args.Tag) || args.Priority != "" && t.Priority != args.Priority
	})
	var out text
	if len(tests) == 0 {
		out.line("No pending tests.")
	} else {
		out.line("📋 Pending UAT Tests (%d):", len(tests))
	}
	for i, t := range tests {
		out.line("\n%d. [%s] %s\n   ID: %s\n   URL: %s", i+1, strings.ToUpper(t.Priority), t.Name, t.ID, t.URL)
		out.line("   Steps: %d | Tags: %s\n   Queued: %s", len(t.Steps), t.TagList(), string(t.CreatedAt))
	}
	return out.end(list.Unreadable...), nil
}

func getTest(_ context.Context, c call, args idArg) (string, error) {
	t, err := c.Get(args.ID)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Test found in %s/:\n\n%s", t.State, c.shown(t).JSON()), nil
}
