package tools

import (
	"context"
	"strings"
)

func claimTest(ctx context.Context, c call, args idArg) (string, error) {
	t, err := c.Claim(ctx, args.ID, c.session.Owner)
	if err != nil {
		return "", err
	}
	var out text
	// What the runner must type or compare keeps its spacing.
	exact := func(label, value string) {
		if value != "" {
			out.WriteString(label + strings.ReplaceAll(value, "\n", "\n    ") + "\n")
		}
	}
	out.line("🔄 Test claimed: %s\nID: %s\nURL: %s\nSteps: %d\nPriority: %s", t.Name, t.ID, t.URL, len(t.Steps), t.Priority)
	out.line("\n--- EXECUTION INSTRUCTIONS ---\nNavigate to: %s", t.URL)
	for i, step := range t.Steps {
		out.line("\nStep %d: %s\n  Action: %s", i+1, step.Description, step.Action)
		exact("  Target: ", step.Target)
		exact("  Value/Expected: ", step.Value)
	}
	exact("\nContext: ", t.Context)
	return out.end(), nil
}

func resetTest(ctx context.Context, c call, args idArg) (string, error) {
	t, err := c.Reset(ctx, args.ID)
	if err != nil {
		return "", err
	}
	var out text
	out.line("♻️ Test reset to pending: %s\nMoved from %s/ to pending/", t.ForReaders().Name, t.State)
	return out.end(), nil
}
