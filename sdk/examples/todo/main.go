// Command todo is the plugin of docs/writing-plugins.md. Build it as lds-plugin-todo.
package main

import (
	"context"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/proc"
)

type settings struct {
	Marker string `json:"marker" default:"TODO" min:"1"`
}

var config = sdk.NewTable[settings]("todo")

var plugin = sdk.Plugin{
	Name:     "todo",
	Config:   []sdk.ConfigTable{config},
	Programs: []sdk.Program{{Name: "git", Hint: "install git"}},
	Tools: []sdk.Tool{{
		Name:        "todo_list",
		Description: "List the tracked files that have a TODO.",
		Effect:      sdk.Read,
		Handler:     sdk.Handle(list),
	}},
}

func main() { sdk.Serve(plugin) }

type listArgs struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"A worktree; default: the root"`
}

type listResult struct {
	Files []string `json:"files"`
}

func list(ctx context.Context, s *sdk.Session, args listArgs) (*listResult, error) {
	dir, err := claims.ReadDir(s, args.WorkingDir)
	if err != nil {
		return nil, err
	}
	marker := config.Get(s.Settings).Marker
	grep, err := proc.Run(ctx, s, proc.Git(dir, "grep", "-lzF", "-e", marker))
	switch {
	case err != nil:
		return nil, err
	case grep.Truncated:
		return nil, sdk.Errorf(sdk.CodeTooLarge, "too many files have %q; give a folder as working_dir", marker)
	case grep.ExitCode != 0 && grep.ExitCode != 1:
		return nil, sdk.Errorf("grep_failed", "git grep failed: %s", grep.Stderr)
	}
	return &listResult{Files: strings.FieldsFunc(grep.Stdout, func(r rune) bool { return r == 0 })}, nil
}
