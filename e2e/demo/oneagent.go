package main

import (
	"context"

	"github.com/lds/lds/e2e/client"
)

// oneAgent works on a clone of this repository, and outlives the crash of a plugin.
func oneAgent(ctx context.Context, d *demo) {
	const worktree, note = ".worktrees/demo", ".worktrees/demo/NOTE.md"
	d.clone(ctx)
	a := d.start(ctx, "", "--plugins", "git,sandbox")

	d.say("Look around")
	a.call(ctx, "git_status", nil, `"clean":true`)
	a.call(ctx, "git_log", client.Args{"max_count": 1}, "")

	d.say("Write a file in a worktree of its own")
	a.call(ctx, "git_worktree_add", client.Args{"name": "demo", "branch": "demo"}, "")
	a.call(ctx, "write_file", client.Args{"path": note, "content": "Written without a shell.\n"}, "")

	d.say("Make a bad edit, and undo it")
	a.call(
		ctx,
		"edit_file",
		client.Args{"path": note, "old_text": "without", "new_text": "with"},
		"+Written with a shell.",
	)
	a.call(ctx, "sandbox_rollback", client.Args{"path": note}, "")
	a.call(ctx, "git_commit", client.Args{"working_dir": worktree, "message": "Add a note"}, "")

	d.say("The git plugin is killed")
	a.kill("git")

	d.say("Merge and clean up, as if nothing had happened")
	a.call(ctx, "git_merge", client.Args{"branch": "demo", "into_branch": "main"}, "")
	a.call(ctx, "git_worktree_remove", client.Args{"name": "demo"}, "")
	a.call(ctx, "git_branch_delete", client.Args{"branch": "demo"}, "")
	a.call(ctx, "read_file", client.Args{"path": "NOTE.md"}, "Written without a shell.")
	a.call(ctx, "git_status", nil, `"clean":true`)
}
