package tools

import (
	"context"
	"slices"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

func dashboard(ctx context.Context, c call, _ struct{}) (string, error) {
	var lists [3]queue.Listing
	for i, state := range []queue.State{queue.Pending, queue.InProgress, queue.Results} {
		var err error
		if lists[i], err = c.List(ctx, state); err != nil {
			return "", err
		}
	}
	pending, running, results := lists[0], lists[1], lists[2]
	urgency := map[string]int{}
	for _, t := range pending.Tests {
		urgency[t.Priority]++
	}
	tally := queue.Count(results.Tests)

	var out text
	out.line("UAT QUEUE DASHBOARD\nQueue: %s\n", c.Dir)
	out.line("📋 Pending:     %d (critical %d · high %d · medium %d · low %d)", len(pending.Tests), urgency["critical"],
		urgency["high"], urgency["medium"], urgency["low"])
	out.line("🔄 In progress: %d", len(running.Tests))
	out.line("📊 Completed:   %d (✅ %d · ❌ %d · 🚫 %d · ⏭️ %d)", len(results.Tests), tally.Passed, tally.Failed,
		tally.Blocked, tally.Skipped)
	out.line("Pass rate: %s", tally.PassRate())
	return out.end(slices.Concat(pending.Unreadable, running.Unreadable, results.Unreadable)...), nil
}
