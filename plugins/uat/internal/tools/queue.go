package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/schema"
)

// queueHandler checks the arguments itself, to report faults step by step.
func queueHandler() sdk.Handler {
	described, err := schema.For[queue.Definition]()
	if err != nil {
		panic(err)
	}
	published, _ := json.Marshal(described)
	return sdk.HandleRaw(published, func(ctx context.Context, s *sdk.Session, args json.RawMessage) (string, error) {
		clean, violations := described.Check(args)
		if len(violations) > 0 {
			return "", byStep(violations)
		}
		var d queue.Definition
		if err := json.Unmarshal(clean, &d); err != nil {
			return "", invalid("invalid arguments: %w", err)
		}
		return queueTest(ctx, s, d)
	})
}

func byStep(violations []schema.Violation) error {
	type stepFault struct {
		Index int    `json:"step_index"`
		Error string `json:"error"`
	}
	var details struct {
		Errors []stepFault `json:"errors"`
	}
	for _, v := range violations {
		if len(v.Path) > 1 && v.Path[0] == "steps" {
			index, _ := strconv.Atoi(v.Path[1])
			v.Path = v.Path[2:]
			details.Errors = append(details.Errors, stepFault{index, v.String()})
		}
	}
	if details.Errors == nil {
		return sdk.InvalidArguments(violations)
	}
	return sdk.InvalidArguments(violations).WithDetails(details)
}

func queueTest(ctx context.Context, s *sdk.Session, d queue.Definition) (string, error) {
	d.URL = strings.TrimSpace(d.URL)
	switch {
	case blank(d.Name):
		return "", invalid("name must not be blank")
	case queue.WebURL(d.URL) == nil:
		return "", invalid("url must be absolute, with http:// or https://")
	case slices.ContainsFunc(d.Tags, func(tag string) bool { return utf8.RuneCountInString(tag) > 100 }):
		return "", invalid("a tag has at most 100 characters")
	}
	q, err := queue.Open(s.Settings)
	if err != nil {
		return "", err
	}
	t, err := q.Add(ctx, d)
	if err != nil {
		return "", err
	}
	var out text
	out.line("✅ Test queued\nTest ID: %s\nName: %s\nPriority: %s", t.ID, t.ForReaders().Name, t.Priority)
	out.line("Steps: %d\nLocation: pending/%s.json", len(t.Steps), t.ID)
	return out.end(), nil
}
