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
	Description: "List commits, newest first.",
	Effect:      sdk.Read,
	Listed:      sdk.NotBesideAShell,
	Lean:        true,
	Core:        true,
	More:        "Pass the last sha as ref to go on from there.",
	Handler:     reading(log),
}

type logArgs struct {
	MaxCount int      `json:"max_count" default:"20" min:"0" max:"10000" desc:"The most commits to list"`
	Ref      string   `json:"ref,omitempty" desc:"The revision to start from, or a range such as main..topic; default HEAD"`
	Author   string   `json:"author,omitempty" desc:"Only commits whose author has this text in their name or email"`
	Grep     string   `json:"grep,omitempty" desc:"Only commits that have this text in their message"`
	Pickaxe  string   `json:"pickaxe,omitempty" desc:"Only commits that add or remove this text, as with git log -S"`
	Paths    []string `json:"paths,omitempty" desc:"Only commits that change these files, folders or globs"`
	Follow   bool     `json:"follow,omitempty" desc:"Whether to follow the one file in paths across renames"`
	Since    string   `json:"since,omitempty" desc:"Only commits after this time, in epoch seconds or RFC 3339"`
	Stat     bool     `json:"stat,omitempty" desc:"Whether to list the files that each commit changes"`
	Body     *bool    `json:"body" desc:"Whether to show whole messages, not only their first lines"`
	where
}

// A commitList is the part of a result that lists commits.
type commitList struct {
	Commits []logEntry `json:"commits"`
	HasMore bool       `json:"has_more"`
}

type logEntry struct {
	git.Commit
	Body  string         `json:"body,omitempty"`
	Files []git.FileStat `json:"files,omitempty"`
}

func (l *commitList) fill(ctx context.Context, repo *git.Repo, query git.LogQuery) error {
	commits, more, err := repo.Log(ctx, query)
	l.Commits, l.HasMore = make([]logEntry, len(commits)), more
	for i, commit := range commits {
		l.Commits[i].Commit = commit
	}
	return err
}

type logResult struct {
	commitList
	noted

	// withBodies says that the caller asked for them. The text form is otherwise one line for each commit.
	withBodies bool
}

// PlainText is shaped like git log --oneline. With bodies, it names authors and dates too.
func (r logResult) PlainText() string {
	var text strings.Builder
	for _, entry := range r.Commits {
		text.WriteString(entry.ShortSHA + " " + entry.Summary)
		if r.withBodies {
			text.WriteString(" (" + authorAndDate(entry.Commit) + ")")
			for line := range strings.Lines(entry.Body) {
				text.WriteString("\n    " + strings.TrimSuffix(line, "\n"))
			}
		}
		text.WriteString("\n")
		text.WriteString(statLines(entry.Files))
	}
	if r.HasMore {
		text.WriteString("[more]\n")
	}
	return cmp.Or(text.String(), "no commit matches\n") + r.noteLine()
}

func log(ctx context.Context, w *workspace.Workspace, args logArgs) (result logResult, err error) {
	query, err := args.query()
	if err != nil {
		return result, err
	}
	paths, note, err := w.Locate(ctx, args.Ref, args.Paths...)
	if err != nil {
		return result, err
	}
	result.Note = note
	repo := w.Repo
	if len(paths) == 1 && args.Ref == "" {
		for inner := repo.SubmoduleAround(ctx, paths[0]); inner != nil; inner = repo.SubmoduleAround(ctx, paths[0]) {
			repo, paths[0] = inner.Repo, inner.Within(paths[0])
			result.Note = "these are commits of the submodule " + inner.Folder
		}
	}
	if query.Paths, err = repo.Pathspecs(paths...); err != nil {
		return result, err
	}
	if args.Follow {
		query.Paths = git.Literal(paths...)
	}
	if err := result.fill(ctx, repo, query); err != nil {
		return result, err
	}
	result.withBodies = args.Body != nil && *args.Body
	if args.Body == nil || *args.Body {
		for i := range result.Commits {
			result.Commits[i].Body = result.Commits[i].Commit.Body()
		}
	}
	if args.Stat {
		err = result.addStats(ctx, repo, query)
	}
	return result, err
}

func (args logArgs) query() (git.LogQuery, error) {
	query := git.LogQuery{Revision: args.Ref, Limit: args.MaxCount, Pickaxe: args.Pickaxe, Follow: args.Follow}
	const maxPickaxe = 10_000
	if args.Follow && len(args.Paths) != 1 {
		return query, sdk.Errorf(sdk.CodeInvalidArgument, "follow needs exactly one file in paths")
	}
	if len(args.Pickaxe) > maxPickaxe {
		return query, sdk.Errorf(sdk.CodeInvalidArgument, "pickaxe may have %d bytes at most", maxPickaxe)
	}
	since, err := parseSince(args.Since)
	// git's own filters go by committer time, and line by line.
	if args.Author != "" || args.Grep != "" || args.Since != "" {
		query.Keep = func(c git.Commit) bool {
			return c.Timestamp >= since && strings.Contains(c.Author, args.Author) && strings.Contains(c.Message, args.Grep)
		}
	}
	return query, err
}

func (l *commitList) addStats(ctx context.Context, repo *git.Repo, query git.LogQuery) error {
	if query.Follow {
		query.Paths = nil // the file had other names
	}
	commits := make([]git.Commit, len(l.Commits))
	for i, entry := range l.Commits {
		commits[i] = entry.Commit
	}
	stats, err := repo.CommitStats(ctx, commits, query.Paths)
	for i := range l.Commits {
		l.Commits[i].Files = stats[commits[i].SHA]
	}
	return err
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
	const message = "since must be epoch seconds, or like 2025-01-31 or 2025-01-31T09:00:00Z, not %q"
	return 0, sdk.Errorf(sdk.CodeInvalidArgument, message, clip.Line(text, 100))
}
