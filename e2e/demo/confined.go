package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/lds/lds/e2e/client"
)

// snapshotID finds the undo step in the result of a run.
var snapshotID = regexp.MustCompile(`snapshot_id:? (\w[\w.-]*\w)`)

// confinedShell runs commands that would do harm in a client's own shell.
func confinedShell(ctx context.Context, d *demo) {
	d.create(ctx, map[string]string{
		"main.go": "package main // TODO: start\n", "util.go": "package main\n", "docs/plan.md": "TODO: write\n",
	})
	d.save(filepath.Join(d.project, "draft.txt"), "Not committed anywhere.\n")
	d.save(filepath.Join(d.home, ".ssh", "id_ed25519"), "a private key\n")
	a := d.start(ctx, "", "--profile", "code", "--isolate", "--plugins", "sandbox,shell")

	d.say("A confined agent runs a pipeline")
	if !a.isOffered(ctx, "shell_run") {
		if d.err == nil {
			fmt.Println("Nothing on this machine can confine a shell, so this part is left out. `lds doctor` says why.")
		}
		return
	}
	a.call(ctx, "shell_run", client.Args{"command": "grep -rl TODO * | sort"}, "docs/plan.md\nmain.go")

	d.say("It cannot read your keys")
	a.call(ctx, "shell_run", client.Args{"command": "cat ~/.ssh/id_ed25519"}, "exit code 1")

	d.say("It deletes the whole project, and gets it back")
	deleted := a.call(ctx, "shell_run", client.Args{"command": "rm -rf ./*"}, "draft.txt")
	var step string
	if found := snapshotID.FindStringSubmatch(deleted); found != nil {
		step = found[1]
	}
	a.call(ctx, "sandbox_rollback", client.Args{"snapshot_id": step}, "draft.txt")
	a.call(ctx, "shell_run", client.Args{"command": "cat draft.txt"}, "Not committed anywhere.")
}
