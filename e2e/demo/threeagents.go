package main

import (
	"context"

	"github.com/lds/lds/e2e/client"
)

// greeter is a project of one shell function. Its tests take a second, so that landings have to queue.
var greeter = map[string]string{
	".safe-dev.toml": `test = ["sh", "test.sh"]` + "\n",
	"test.sh":        "set -e\nsleep 1\n. ./lib.sh\nfor test in tests/*.sh; do . \"./$test\"; done\n",
	"lib.sh":         "greet() { echo \"Hello, $1\"; }\n",
	"tests/world.sh": "test \"$(greet world)\" = 'Hello, world'\n",
}

// threeAgents land at once. Two of their changes pass alone and fail together, so one is turned back.
func threeAgents(ctx context.Context, d *demo) {
	d.create(ctx, greeter)
	start := func(name string) *agent {
		a := d.start(ctx, name, "--profile", "code", "--plugins", "git,sandbox,recipe")
		a.quietly(ctx, "git_worktree_add", client.Args{"name": name, "branch": name})
		return a
	}
	rename, test, docs := start("rename"), start("test"), start("docs")
	all := []*agent{rename, test, docs}

	d.say("Three agents have a worktree each. One renames greet, one adds a test that calls it, one writes a README")
	rename.replace(ctx, "lib.sh", "greet", "welcome")
	rename.replace(ctx, "tests/world.sh", "greet", "welcome")
	rename.commit(ctx, "Rename greet to welcome")
	test.write(ctx, "tests/empty.sh", "greeting=$(greet '')\ntest \"$greeting\" = 'Hello, '\n")
	test.commit(ctx, "Test an empty name")
	docs.write(ctx, "README.md", "Says hello.\n")
	docs.commit(ctx, "Add a README")
	for _, a := range all {
		a.call(ctx, "run_tests", client.Args{"working_dir": a.name}, "[passed]")
	}

	d.say("All three land at once, and share their checks")
	for _, a := range all {
		a.call(ctx, "git_land", client.Args{"working_dir": a.name, "cleanup": true, "background": true}, "in the queue")
	}
	d.showCommand("lds landings", d.output(d.lds(ctx, "landings")))

	d.say("No file conflicts, but the new test fails beside the rename. It is turned back, and main stays whole")
	rename.call(ctx, "git_land", client.Args{"working_dir": "rename"}, "Landed")
	test.refused(ctx, "git_land", client.Args{"working_dir": "test"}, "checks_failed")
	docs.call(ctx, "git_land", client.Args{"working_dir": "docs"}, "Landed")

	d.say("That agent fixes its test, and lands")
	test.replace(ctx, "tests/empty.sh", "(greet", "(welcome")
	test.commit(ctx, "Call welcome")
	test.call(ctx, "git_land", client.Args{"working_dir": "test", "cleanup": true}, "Landed")
	d.showCommand("git log --oneline --first-parent", d.git(ctx, "log", "--oneline", "--first-parent"))
}

// The methods below work in the worktree that has the agent's name.

func (a *agent) write(ctx context.Context, path, content string) {
	a.quietly(ctx, "write_file", client.Args{"working_dir": a.name, "path": path, "content": content})
}

func (a *agent) replace(ctx context.Context, path, old, replacement string) {
	a.quietly(ctx, "edit_file", client.Args{"working_dir": a.name, "path": path, "old_text": old, "new_text": replacement})
}

func (a *agent) commit(ctx context.Context, message string) {
	a.call(ctx, "git_commit", client.Args{"working_dir": a.name, "message": message}, "")
}
