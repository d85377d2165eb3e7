// Command demo is `make demo`. It plays an agent that works on a scratch clone
// of the working directory's repository, through bin/lds on stdio.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/sdk/clip"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "lds-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	project := filepath.Join(scratch, "project")
	for _, args := range [][]string{
		{"clone", "-q", "-c", "user.name=Demo", "-c", "user.email=demo@example.com", ".", project},
		{"-C", project, "checkout", "-q", "-B", "main"},
	} {
		if out, err := exec.CommandContext(ctx, "git", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, out)
		}
	}

	host := exec.CommandContext(ctx, "bin/lds", "--root", project, "--plugins", "git,sandbox", "--log-level", "off")
	host.Env, host.Stderr = []string{"HOME=" + filepath.Join(scratch, "home"), "PATH=" + os.Getenv("PATH")}, os.Stderr
	c, err := client.Start(ctx, host)
	if err != nil {
		return err
	}
	a := &agent{Client: c}
	a.work(ctx)
	return errors.Join(a.err, c.Close())
}

// An agent does nothing more after its first failure.
type agent struct {
	*client.Client
	err error
}

func (a *agent) work(ctx context.Context) {
	const worktree, note = ".worktrees/demo", ".worktrees/demo/NOTE.md"
	a.say("Look around")
	a.call(ctx, "git_status", nil, `"clean":true`)
	a.call(ctx, "git_log", client.Args{"max_count": 1}, "")

	a.say("Write a file in a worktree of its own")
	a.call(ctx, "git_worktree_add", client.Args{"name": "demo", "branch": "demo"}, "")
	a.call(ctx, "write_file", client.Args{"path": note, "content": "Written without a shell.\n"}, "")

	a.say("Make a bad edit, and undo it")
	a.call(
		ctx,
		"edit_file",
		client.Args{"path": note, "old_text": "without", "new_text": "with"},
		"+Written with a shell.",
	)
	a.call(ctx, "sandbox_rollback", client.Args{"path": note}, "")
	a.call(ctx, "git_commit", client.Args{"working_dir": worktree, "message": "Add a note"}, "")

	a.say("The git plugin is killed")
	a.kill("git")

	a.say("Merge and clean up, as if nothing had happened")
	a.call(ctx, "git_merge", client.Args{"branch": "demo", "into_branch": "main"}, "")
	a.call(ctx, "git_worktree_remove", client.Args{"name": "demo"}, "")
	a.call(ctx, "git_branch_delete", client.Args{"branch": "demo"}, "")
	a.call(ctx, "read_file", client.Args{"path": "NOTE.md"}, "Written without a shell.")
	a.call(ctx, "git_status", nil, `"clean":true`)
	a.say("Done")
}

func (a *agent) say(heading string) {
	if a.err == nil {
		fmt.Printf("\n# %s\n", heading)
	}
}

// call shows a call, which must succeed with want in its result.
func (a *agent) call(ctx context.Context, tool string, args client.Args, want string) {
	if a.err != nil {
		return
	}
	shown, _ := json.Marshal(args)
	fmt.Printf("> %s %s\n", tool, strings.TrimSuffix(string(shown), "null"))
	result, err := a.CallTool(ctx, tool, args)
	if a.err = err; err == nil && (result.IsError || !strings.Contains(result.Text(), want)) {
		a.err = fmt.Errorf("%s gave %s", tool, result.Text())
	}
	fmt.Printf("  %s\n", clip.Line(strings.ReplaceAll(strings.TrimSpace(result.Text()), "\n", "\n  "), 200))
}

func (a *agent) kill(plugin string) {
	if a.err != nil {
		return
	}
	var pid int
	if pid, a.err = a.PluginPID(plugin); a.err == nil {
		fmt.Println("$ kill -KILL", pid)
		a.err = syscall.Kill(pid, syscall.SIGKILL)
	}
}
