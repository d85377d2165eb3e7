package tools

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

var logTool = sdk.Tool{
	Name:        "git_log",
	Description: "List commits, newest first. Filters are ANDed.",
	Effect:      sdk.Read,
	Lean:        true,
	More:        "Pass the last sha as ref to go on from there.",
	Handler:     reading(log),
}

type logArgs struct {
	MaxCount int      `json:"max_count" default:"20" min:"0" max:"10000"`
	Ref      string   `json:"ref,omitempty" desc:"Revision or range; default HEAD"`
	Author   string   `json:"author,omitempty" desc:"Substring of Name <email>"`
	Grep     string   `json:"grep,omitempty" desc:"Substring of the message"`
	Paths    []string `json:"paths,omitempty"`
	Since    string   `json:"since,omitempty" desc:"Epoch seconds or RFC 3339"`
	where
}

type logResult struct {
	Commits []git.Commit `json:"commits"`
	HasMore bool         `json:"has_more"`
}

func log(ctx context.Context, w *workspace.Workspace, args logArgs) (result logResult, err error) {
	query := git.LogQuery{Revision: args.Ref, Limit: args.MaxCount}
	if query.Paths, err = w.Pathspecs(args.Paths...); err != nil {
		return result, err
	}
	since, err := parseSince(args.Since)
	if err != nil {
		return result, err
	}
	// git's own filters go by committer time, and line by line.
	if args.Author != "" || args.Grep != "" || args.Since != "" {
		query.Keep = func(c git.Commit) bool {
			return c.Timestamp >= since && strings.Contains(c.Author, args.Author) && strings.Contains(c.Message, args.Grep)
		}
	}
	result.Commits, result.HasMore, err = w.Log(ctx, query)
	return result, err
}

func parseSince(text string) (int64, error) {
	text = strings.TrimSpace(text)
	if seconds, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64); err == nil {
		return seconds, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Unix(), nil
		}
	}
	return 0, sdk.Errorf(
		sdk.CodeInvalidArgument,
		"since must be epoch seconds, or like 2025-01-31 or 2025-01-31T09:00:00Z, not %q",
		clip.Line(text, 100),
	)
}
