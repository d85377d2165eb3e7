//go:build toolchains && linux

package toolchains

import (
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// shout is a formatter, which fails on a file that has the word "bad".
const shout = `! grep -q bad "$@" && sed -i 's/.*/\U&/' "$@"` + "\n"

func TestHuskyWithLintStaged(t *testing.T) {
	u := newUser(t, nil, files{
		"package.json":      `{"name":"app","lint-staged":{"*.txt":"sh shout.sh"}}`,
		".husky/pre-commit": "lint-staged\n", "shout.sh": shout, "a.txt": "ONE\n", "b.txt": "ONE\n\n\n\n\n",
	})
	out, _ := u.inside("husky")
	sdktest.Contains(t, out, "core.hookspath")

	// lint-staged keeps the part of b.txt that is not staged out of the way, and a copy of all in the stash.
	u.can("echo two >> a.txt; sed -i 1s/ONE/first/ b.txt; git add -A; echo later >> b.txt; git commit -qm Shell")
	sdktest.Equal(t, u.outside("git show HEAD:a.txt HEAD:b.txt | xargs"), "ONE TWO FIRST")
	sdktest.Equal(t, u.outside("xargs < b.txt; git stash list; git checkout -q b.txt"), "FIRST later")

	u.can("echo three >> a.txt")
	u.agent.OK("git_commit", rig.Args{"message": "Tool"})
	sdktest.Equal(t, u.outside("git show HEAD:a.txt | xargs; git status --short; git stash list"), "ONE TWO THREE")

	u.can("echo bad >> a.txt; ! git commit -qam Bad")
	sdktest.Equal(t, u.outside("git log -1 --format=%s; tail -1 a.txt; git stash list"), "Tool\nbad")
}

func TestPreCommit(t *testing.T) {
	u := newUser(t, nil, files{
		".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n" +
			"  - {id: shout, name: shout, entry: sh shout.sh, language: system, files: txt$}\n",
		"shout.sh": shout, "a.txt": "ONE\n", "notes": "old\n",
	})
	u.can("pre-commit install")
	u.can("echo new > notes; echo two >> a.txt; git add a.txt; ! git commit -qm Early", "files were modified")
	u.can("git add a.txt; git commit -qm Shell", "Passed")
	sdktest.Equal(t, u.outside("git show HEAD:a.txt HEAD:notes | xargs; cat notes"), "ONE TWO old\nnew")

	u.can("echo bad >> a.txt")
	sdktest.Contains(t, u.agent.Fail("git_commit", rig.Args{"message": "Bad"}, "git_failed"), "shout")
	// The hook is the agent's alone.
	u.outside("git commit -qam Person")
}
