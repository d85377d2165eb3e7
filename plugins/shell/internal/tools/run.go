package tools

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
)

// maxArgument is a little under the 128 KiB that Linux allows one argument or variable.
const maxArgument = 127 << 10

func (sv *service) runTool() sdk.Tool {
	return sdk.Tool{
		Name:           "shell_run",
		Description:    "Run bash. File changes can be undone. A slow run moves to the background.",
		Effect:         sdk.Exec,
		Core:           true,
		RecordsOwnRuns: true,
		Handler:        sdk.Handle(sv.run),
	}
}

type runArgs struct {
	Command     string            `json:"command" desc:"The bash code to run"`
	WorkingDir  string            `json:"working_dir,omitempty" desc:"The folder or worktree to run in; default the root"`
	Stdin       *string           `json:"stdin" desc:"All the text that the command reads from standard input"`
	Env         map[string]string `json:"env,omitempty" desc:"Variables to set for this command, by name"`
	TimeoutSecs int               `json:"timeout_secs,omitempty" min:"1" max:"86400" desc:"Kill the command after this many seconds; by default a slow one moves to the background"`
	Background  bool              `json:"background,omitempty" desc:"Whether to return at once, with the run's id"`
	WaitFor     string            `json:"wait_for,omitempty" desc:"A regular expression; run in the background, and return when the output matches it"`
	TTY         bool              `json:"tty,omitempty" desc:"Whether to run in a terminal, for a program that prompts or draws; shell_input then types into it"`
	Publish     int               `json:"publish,omitempty" min:"1" max:"65535" desc:"A port that the command listens on, to open to the user's browser"`
}

func (sv *service) run(ctx context.Context, s *sdk.Session, args runArgs) (*result, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	pattern, err := runs.Pattern(args.WaitFor)
	if err != nil {
		return nil, err
	}
	dir, err := claims.WriteDir(s, args.WorkingDir)
	if err != nil {
		return nil, err
	}

	env, notes := forWorktree(dir, args.Command)
	// Python holds back what it prints to a pipe, which wait_for and shell_logs would then not see.
	env = append(env, "PWD="+dir, "PYTHONUNBUFFERED=1")
	if args.TTY {
		env = append(env, "TERM=xterm-256color")
	} else {
		// Nobody could close an editor or a pager.
		env = append(env, "EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "PAGER=cat", "GIT_PAGER=cat")
	}
	for _, name := range slices.Sorted(maps.Keys(args.Env)) {
		env = append(env, name+"="+args.Env[name])
	}
	cmd := proc.Cmd{
		Dir:     dir,
		Env:     proc.Environ(nil, env...),
		Timeout: time.Duration(args.TimeoutSecs) * time.Second,
	}
	if args.Stdin != nil {
		cmd.Stdin = strings.NewReader(*args.Stdin)
	}
	plan := runs.ShellPlan(args.Command, cmd)
	plan.Notes, plan.Terminal = notes, args.TTY
	if !s.Isolated || s.Isolation == "container" {
		plan.Notes = append(notes, leftoverJobsNote(args.Command)...)
	}
	plan.Background, plan.WaitFor = args.Background || args.Publish != 0, pattern
	if args.TimeoutSecs == 0 {
		plan.MoveAfter = runs.CallWait(s)
	}
	if args.Publish != 0 {
		plan.URL, plan.Cleanup, err = publish(ctx, s, args.Publish)
		if err != nil {
			return nil, err
		}
	}

	record, err := sv.runner.Run(ctx, s, plan)
	if err != nil {
		return nil, err
	}
	out := sv.showNew(s, record, nil)
	out.fromRun = true
	return out, nil
}

func (args runArgs) check() error {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return sdk.Errorf(sdk.CodeInvalidArgument, "command is empty")
	case strings.ContainsRune(args.Command, 0):
		return sdk.Errorf(sdk.CodeInvalidArgument, "command cannot hold a NUL byte; pass such data as stdin")
	case args.TTY && args.Stdin != nil:
		return sdk.Errorf(sdk.CodeInvalidArgument, "a terminal takes no stdin; type into it with shell_input")
	case len(args.Command) > maxArgument:
		return sdk.Errorf(sdk.CodeTooLarge, "command is over %d KiB; pass the long part as stdin", maxArgument>>10)
	}
	for name, value := range args.Env {
		switch shown := clip.Line(name, 100); {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return sdk.Errorf(sdk.CodeInvalidArgument, "env: %q is not the name of a variable", shown)
		case strings.ContainsRune(value, 0):
			return sdk.Errorf(sdk.CodeInvalidArgument, "env: %q cannot hold a NUL byte", shown)
		case len(name)+len(value) > maxArgument:
			return sdk.Errorf(sdk.CodeTooLarge, "env: %q is over %d KiB; pass it as stdin", shown, maxArgument>>10)
		}
	}
	return nil
}
