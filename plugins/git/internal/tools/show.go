package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var showTool = sdk.Tool{
	Name:        "git_show",
	Description: "Show a commit and its patch or, with path, a file or folder in it.",
	Effect:      sdk.Read,
	Listed:      sdk.NotBesideAShell,
	Lean:        true,
	More:        "Read on in a file with start_line. For one file's patch, use git_diff with path and base REF^..REF.",
	Handler:     reading(show),
}

type showArgs struct {
	Ref       string `json:"ref" default:"HEAD" desc:"The commit to show, as any revision"`
	Path      string `json:"path,omitempty" desc:"A file or folder to show as it is in that commit, in place of the patch"`
	StartLine int    `json:"start_line,omitempty" min:"1" desc:"The line of that file to start at, counting from 1"`
	where
}

// A showResult has either a commit's fields or a file's.
type showResult struct {
	git.Commit
	*CommitBody
	Path string `json:"path,omitempty"`
	*git.File
	noted
}

// PlainText is shaped like git show.
func (r showResult) PlainText() string {
	switch {
	case r.CommitBody != nil:
		return r.commitText()
	case r.Binary:
		return fmt.Sprintf("binary file, %d bytes\n", r.Size) + r.noteLine()
	case r.Content != nil:
		return r.noteLine() + cmp.Or(*r.Content, "[no lines]\n")
	}
	var text strings.Builder
	for _, name := range r.Entries {
		text.WriteString(quotePath(name) + "\n")
	}
	return text.String() + r.noteLine()
}

func (r showResult) commitText() string {
	var text strings.Builder
	text.WriteString("commit " + r.SHA + "\n")
	if parents := r.CommitBody.Parents; len(parents) > 1 {
		text.WriteString("Merge:")
		for _, parent := range parents {
			text.WriteString(" " + git.Short(parent))
		}
		text.WriteString("\n")
	}
	date := time.Unix(r.Timestamp, 0).Format("2006-01-02 15:04 -0700")
	fmt.Fprintf(&text, "Author: %s\nDate: %s\n\n%s\n\n%s", r.Author, date, r.CommitBody.Message, r.Patch)
	return text.String()
}

// CommitBody is what git_show says of a commit beyond what git_log does.
type CommitBody struct {
	Message string   `json:"message"`
	Parents []string `json:"parents"`
	changes
}

func show(ctx context.Context, w *workspace.Workspace, args showArgs) (result showResult, err error) {
	if ref, path, ok := strings.Cut(args.Ref, ":"); ok && args.Path == "" && !strings.Contains(ref, "{") {
		args.Ref, args.Path = ref, cmp.Or(path, ".") // git's own REF:PATH
	}
	if result.Commit, err = w.ReadCommit(ctx, args.Ref); err != nil {
		return result, err
	}
	if args.Path != "" {
		found, err := findFile(ctx, w, result.SHA, args.Path)
		if err != nil {
			return result, err
		}
		result.Path, result.Note = found.fromTop, found.note
		file, err := found.repo.ReadFile(ctx, found.sha, found.path, args.StartLine)
		result.File = &file
		return result, err
	}
	comparison, err := w.Introduced(ctx, result.Commit)
	if err != nil {
		return result, err
	}
	found, err := compare(ctx, w.Repo, comparison, true)
	result.CommitBody = &CommitBody{Message: result.Commit.Message, Parents: result.Commit.Parents, changes: found}
	return result, err
}
