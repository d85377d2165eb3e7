package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lds/lds/e2e/client"
)

// These find an id in the result of a run.
var (
	snapshotID = regexp.MustCompile(`snapshot_id: (\S+)`)
	requestID  = regexp.MustCompile(`lds allow (\w+)`)
)

// confinedShell plays one agent that has the shell which `lds setup` gives.
func confinedShell(ctx context.Context, d *demo) {
	d.create(ctx, map[string]string{"price.txt": "10\n", ".gitignore": "data/\n"})
	d.save(filepath.Join(d.project, "data", "orders.db"), strings.Repeat("an order\n", 150_000))
	d.save(filepath.Join(d.home, "fixtures", "rates.csv"), "EUR,1.08\n")
	a := d.start(ctx, "", "--profile", "code", "--isolate")
	if !a.isOffered(ctx, "shell_run") {
		if d.err == nil {
			fmt.Println("Nothing on this machine can confine a shell, so this part is left out. `lds doctor` says why.")
		}
		return
	}
	shell := func(command, want string) string {
		return a.call(ctx, "shell_run", client.Args{"command": command}, want)
	}

	d.say("Real git works in the confined shell, and you see the result at once")
	shell("git switch -qc raise; echo 12 > price.txt; git stash -q; cat price.txt", "10")
	shell("git stash pop -q; git commit -qam 'Raise the price'", "")
	d.showCommand("git log --oneline", d.git(ctx, "log", "--oneline"))

	d.say("It deletes a database that git ignores, and gets it back")
	deleted := shell("git clean -fdxq", "orders.db")
	a.call(ctx, "sandbox_rollback", client.Args{"snapshot_id": idIn(deleted, snapshotID)}, "orders.db")
	shell("wc -l data/orders.db", "150000")

	d.say("Your home is hidden from it, until you answer its request")
	id := idIn(shell("cat ~/fixtures/rates.csv", "lds allow"), requestID)
	d.showCommand("lds allow "+id, d.output(d.lds(ctx, "allow", id)))
	shell("cat ~/fixtures/rates.csv", "EUR")
}

func idIn(result string, pattern *regexp.Regexp) string {
	if found := pattern.FindStringSubmatch(result); found != nil {
		return found[1]
	}
	return ""
}
