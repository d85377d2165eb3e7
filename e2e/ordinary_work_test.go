//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// cartProject is a small Node.js project. Its total leaves out the first price.
var cartProject = map[string]string{
	".gitignore":   "node_modules\n",
	"package.json": `{"name": "shop", "scripts": {"test": "node --test"}}` + "\n",
	"cart.js":      "exports.sum = (prices) => prices.slice(1).reduce((a, b) => a + b, 0);\n",
	"cart.test.js": `const { sum } = require("./cart");` + "\n" +
		`require("node:test")("total", () => require("node:assert").equal(sum([1, 2]), 3, "the total is wrong"));` + "\n",
	"server.js": `const { sum } = require("./cart");` + "\n" +
		`require("http").createServer((_, reply) => reply.end(require("greeting") + " " + sum([4, 5])))` +
		`.listen(3000, () => console.log("listening"));` + "\n",
}

// A worker is an agent in the code profile that works in a worktree of its own.
type worker struct {
	t     *testing.T
	agent *rig.Agent
	tree  string
}

func startWorker(t *testing.T, w *rig.World, tree string, flags ...string) worker {
	a := w.Serve(append([]string{"--profile", "code", "--plugins", codingPlugins}, flags...)...)
	sdktest.Contains(t, a.OK("git_worktree_add", rig.Args{"name": tree}), "setup passed")
	return worker{t, a, tree}
}

// do makes a call in the worktree, checks that its result or its error holds each of want, and returns that text.
func (k worker) do(tool string, args rig.Args, want ...string) string {
	k.t.Helper()
	args["working_dir"] = k.tree
	text := k.agent.Call(tool, args).Text()
	sdktest.Contains(k.t, text, want...)
	return text
}

// valueOf returns what a result in plain text gives for name.
func valueOf(name, text string) string {
	return strings.TrimLeft(strings.TrimPrefix(regexp.MustCompile(name+`(: |=)\S+`).FindString(text), name), ":= ")
}

// TestOrdinaryWork does a day's work through MCP alone, after the operator has run only `lds init`.
func TestOrdinaryWork(t *testing.T) {
	sdktest.Need(t, "npm")
	sdktest.Need(t, "curl")
	for name, flags := range map[string][]string{
		"confined": {"--isolate", "--hosts", "registries"}, "strict": {"--hosts", "registries"},
	} {
		t.Run(name, func(t *testing.T) {
			w := confinedWorld(t, cartProject)
			sdktest.WriteFiles(t, w.Home, map[string]string{".npmrc": "registry=" + serveRegistries(t).URL + "/npm/\n"})
			w.Env = without(w.Env, "npm_config_registry", "NPM_CONFIG_REGISTRY")
			w.Run(w.Host, "init")
			w.Git("add", ".")
			w.Git("commit", "-qm", "Add the checks")
			w.Write(map[string]string{"notes.txt": "A person's draft.\n"})

			first, second := startWorker(t, w, "first", flags...), startWorker(t, w, "second", flags...)
			first.fixTheTotal()
			first.addADependency()
			first.do("replace_in_files", rig.Args{"query": `\bsum\b`, "replacement": "total", "regex": true}, "3 files")
			if name == "confined" {
				first.queryTheServer()
				first.undo(first.do("shell_run", rig.Args{"command": "rm -rf ./*.js"}, "deleted: cart.js"))
			} else {
				first.undo(first.do("delete_file", rig.Args{"path": "cart.js"}))
			}
			first.do("git_commit", rig.Args{"message": "More"}, "More")
			if name == "confined" {
				first.do("shell_run", rig.Args{"command": "git reset --soft main"})
			} else {
				first.do("git_reset", rig.Args{"mode": "soft", "target": "main"}, "saved")
			}
			first.do("git_commit", rig.Args{"message": "Fix the total, and name it so"}, "4 files changed")

			// The second agent's test calls the function by its old name.
			second.do("write_file", rig.Args{"path": "empty.test.js", "content": `require("./cart").sum([]);` + "\n"})
			second.do("git_commit", rig.Args{"message": "Test an empty cart"}, "1 file changed")
			first.do("git_land", rig.Args{"strategy": "rebase", "cleanup": true}, "Landed")
			second.do("git_land", rig.Args{}, "checks_failed", "sum is not a function")
			if name == "confined" {
				second.do("shell_run", rig.Args{"command": "git rebase main"}, "Successfully rebased")
			} else {
				second.do("git_rebase", rig.Args{"onto": "main"}, "saved")
			}
			second.do("edit_file", rig.Args{"path": "empty.test.js", "old_text": "sum", "new_text": "total"})
			second.do("git_commit", rig.Args{"amend": true}, "replaces")
			second.do("git_land", rig.Args{"strategy": "rebase", "cleanup": true}, "Landed")

			equal(t, "main", w.Git("log", "--format=%s", "-3"),
				"Test an empty cart\nFix the total, and name it so\nAdd the checks")
			equal(t, "the person's checkout", w.Git("status", "--short"), "?? notes.txt")
		})
	}
}

func (k worker) fixTheTotal() {
	k.do("run_tests", rig.Args{}, "the total is wrong", "exit code 1")
	k.do("search_files", rig.Args{"query": "exports.sum"}, "cart.js", "slice(1)")
	k.do("edit_file", rig.Args{"path": "cart.js", "old_text": ".slice(1)", "new_text": ""})
	k.do("run_tests", rig.Args{}, "[passed]")
	k.do("git_commit", rig.Args{"message": "Fix"}, "1 file changed")
}

// addADependency needs no shell, since the project's setup command installs.
func (k worker) addADependency() {
	const added = `"dependencies": {"greeting": "1.0.0"}, "scripts"`
	k.do("edit_file", rig.Args{"path": "package.json", "old_text": `"scripts"`, "new_text": added})
	k.do("run_setup", rig.Args{}, "[passed]")
	k.do("read_file", rig.Args{"path": "node_modules/greeting/index.js"}, "hello from npm")
}

func (k worker) queryTheServer() {
	server := k.do("shell_run", rig.Args{"command": "node server.js", "wait_for": "listening"}, "Still running")
	k.do("shell_run", rig.Args{"command": "curl -sS localhost:3000"}, "hello from npm 9")
	k.agent.OK("shell_stop", rig.Args{"task_id": valueOf("task_id", server)})
}

// undo takes back the call that gave result.
func (k worker) undo(result string) {
	k.do("sandbox_rollback", rig.Args{"snapshot_id": valueOf("snapshot_id", result)}, "added: cart.js")
}
