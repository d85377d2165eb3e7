//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/sdk/sdktest"
)

func TestGhWorksInTheConfinedShellWithoutTheToken(t *testing.T) {
	w := confinedWorld(t, nil)
	w.FakeGitHub(`{"data":{"repository":{"pullRequests":{"totalCount":2,"nodes":[{"number":7},{"number":6}]}}}}`)
	w.Setenv("GH_TOKEN", madeUpKey)
	w.Git("remote", "add", "origin", "https://github.com/acme/rocket.git")
	sdktest.WriteFiles(t, w.Home, map[string]string{"private.txt": madeUpKey})
	a := w.Serve("--isolate")
	equal(
		t,
		"a loop",
		mustRun(t, a, "for n in $(gh pr list --json number --jq '.[].number'); do echo PR $n; done"),
		"PR 7\nPR 6\n",
	)

	// Another host clears the temp folder of what looks abandoned.
	dir := filepath.Dir(strings.TrimSpace(mustRun(t, a, "echo $GH_CONFIG_DIR")))
	w.Must(os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)))
	mustRun(t, w.Serve("--isolate"), "true")
	equal(t, "the agent's gateway", mustRun(t, a, "gh pr list >/dev/null && dirname $GH_CONFIG_DIR"), dir+"\n")

	const reply = "gh api repos/{owner}/{repo}/pulls/7/comments/1/replies -f body=Done"
	equal(t, "the request", allowRequest(t, w, shell(a, reply).Stderr), "github https://github.com/acme/rocket")
	mustRun(t, a, reply)

	all := shell(a, `gh auth token; gh auth status -t; env; cat $GH_CONFIG_DIR/*.yml; gh api -i --verbose user;
		gh api -X GET user -F x=@`+w.Home+`/private.txt --verbose; ls $GH_CONFIG_DIR/..`)
	if text := all.Stdout + all.Stderr; strings.Contains(text, madeUpKey) || strings.Contains(text, "\nplugin") {
		t.Errorf("confined code saw a secret, or the plugin's own socket:\n%s", text)
	}
}
