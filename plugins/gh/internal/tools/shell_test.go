package tools

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/gh/internal/gateway"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

// A shell runs commands whose gh has a gateway, and no login of its own.
type shell struct {
	*hub
	t        *testing.T
	gateways gateway.Agents
	dir      string
}

func onEachShell(t *testing.T, test func(*testing.T, *shell)) {
	onEachGh(t, func(t *testing.T, h *hub) {
		t.Setenv("GH_REPO", "")
		sdktest.InitRepo(t, h.Root(), map[string]string{"a": ""})
		sdktest.Git(t, h.Root(), "remote", "add", "origin", "git@github.com:acme/rocket.git")
		h.allowWrites()
		h.change(func() {
			h.answers["Homes"] = `{"nodes":[{"__typename":"Issue","repository":{"nameWithOwner":"acme/rocket"}}]}`
			h.answers["IssueProjectItems"], h.answers["PullRequestProjectItems"] = `{}`, `{}`
			h.answers[""] = `{"full_name":"acme/rocket","private":true}`
			h.answers["/repos/acme/secret"] = `{"full_name":"acme/secret","private":true}`
			h.answers["/repositories/77"] = h.answers["/repos/acme/secret"]
			h.answers["/repos/open/source"] = `{"full_name":"open/source","private":false}`
		})
		sdktest.WriteFiles(t, os.Getenv("GH_CONFIG_DIR"), map[string]string{"hosts.yml": "github.com:\n    user: tester\n"})
		dir, err := os.MkdirTemp("", "g")
		sdktest.Must(t, err)
		sh := &shell{hub: h, t: t, dir: dir}
		t.Cleanup(func() { sh.gateways.Close(t.Context(), h.Session().Owner) })
		sh.mayPost(false)
		test(t, sh)
	})
}

func (sh *shell) mayPost(may bool) {
	_, err := sh.gateways.Open(gateway.Terms{Session: sh.Session(), MayPost: may}, sh.dir)
	sdktest.Must(sh.t, err)
}

// run returns all that a command prints.
func (sh *shell) run(command string) string {
	cmd := exec.CommandContext(sh.t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = sh.Root(), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + sh.t.TempDir(), "TMPDIR=" + sh.t.TempDir(), "GH_CONFIG_DIR=" + sh.dir,
		"GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1",
	}
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// asks runs a command that must be held back, allows its request, and returns that.
func (sh *shell) asks(command string) requests.Request {
	sh.t.Helper()
	out := sh.run(command)
	id := regexp.MustCompile(`lds allow (\w+)`).FindStringSubmatch(out)
	if id == nil {
		sh.t.Fatalf("%s asked for nothing:\n%s", command, out)
	}
	allowed, err := requests.Desk{StateDir: sh.Session().StateDir}.Allow(sh.t.Context(), id[1], false)
	sdktest.Must(sh.t, err)
	return allowed[0].Request
}

func TestGhInTheShellReadsWithoutAsking(t *testing.T) {
	onEachShell(t, func(t *testing.T, sh *shell) {
		sh.change(func() { sh.logs = map[string]string{"test/2_Go test.txt": failingStep} })
		everyField := func(command string) string {
			return command + " --json $(" + command + " --json 2>&1 | tail -n +2 | xargs | tr ' ' ,)"
		}
		for command, want := range map[string]string{
			"gh pr list | cut -f1,2":                          "7\tAdd fuel",
			"gh pr list --author tester --search 'fuel tank'": "Add fuel",
			"gh pr view 7 --comments":                         "Looks sound",
			"gh pr checks 7":                                  "deploy",
			"gh issue list --label bug":                       "It leaks",
			"gh issue view 3":                                 "It leaks",
			"gh run view 42 --log-failed":                     "TestFuel",
			"gh release view v1 --json body":                  "Lift-off",
			"gh api repos/{owner}/{repo}/pulls/7/comments":    "fuel tank.go",
			"gh api repos/open/source":                        "open/source",
			"gh auth status":                                  "tester",
			"gh auth token":                                   "lds-keeps-the-token",
			everyField("gh pr view 7"):                        "Add fuel",
			everyField("gh issue view 3"):                     "It leaks",
			everyField("gh repo view"):                        "rocket",
			"gh pr status; gh pr view; gh issue status; gh label list; gh release list; gh workflow list": "Build",
		} {
			out := sh.run(command)
			if !strings.Contains(out, want) || strings.Contains(out, "lds:") || strings.Contains(out, "notasecret") {
				t.Errorf("%s: want %q in:\n%s", command, want, out)
			}
		}
		pending, _ := requests.Desk{StateDir: sh.Session().StateDir}.Pending("")
		if len(pending) > 0 {
			t.Errorf("reads filed requests: %+v", pending)
		}
	})
}

func TestGhInTheShellAsksBeforeItWrites(t *testing.T) {
	onEachShell(t, func(t *testing.T, sh *shell) {
		const comment = "echo Hello | gh issue comment 3 --body-file -"
		sdktest.Equal(t, sh.asks(comment).Subject, "https://github.com/acme/rocket")
		sdktest.Contains(t, sh.run(comment), newComment)
		sdktest.Equal(t, sh.written(t).Input.Body, "Hello\n")

		// That yes covers other posts.
		sh.change(func() { sh.answers["/pulls/7/comments/1/replies"] = `{"id":3}` })
		sdktest.Contains(t, sh.run("gh api repos/acme/rocket/pulls/7/comments/1/replies -f body=Done"), `"id":3`)
		sh.written(t)
		sdktest.Contains(t, sh.run("gh pr create --head fuel --title T --body B"), newPR)
		sh.written(t)

		// Any other change is asked about each time, whatever the config says.
		sh.mayPost(true)
		const merge = "gh api -X PUT repos/acme/rocket/pulls/7/merge -f merge_method=squash"
		sh.change(func() { sh.answers["/pulls/7/merge"] = `{"merged":true}` })
		sdktest.Contains(t, sh.asks(merge).Text, "PUT /repos/acme/rocket/pulls/7/merge", "squash")
		sdktest.Contains(t, sh.run(merge+"x"), "lds allow")
		sdktest.Contains(t, sh.run(merge), "merged")
		sh.written(t)
		sdktest.Contains(t, sh.run(merge), "lds allow")

		sh.change(func() { sh.answers["Homes"] = strings.Replace(sh.answers["Homes"], "acme/rocket", "open/source", 1) })
		for _, command := range []string{comment, "gh api repos/open/source/issues -f title=x"} {
			sdktest.Contains(t, sh.run(command), "open/source is not a remote of this project")
		}
		sh.change(func() { sdktest.Equal(t, len(sh.mutations), 0) })
	})
}

func TestGhInTheShellAsksBeforeItReadsElsewhere(t *testing.T) {
	onEachShell(t, func(t *testing.T, sh *shell) {
		for _, command := range []string{
			"gh pr list --repo acme/secret", "gh issue view https://github.com/acme/secret/issues/3",
			"gh api repositories/77/issues", "gh api user/repos", "gh repo list acme", "gh search issues password",
			"gh issue list --search 'repo:acme/secret'",
		} {
			sdktest.Contains(t, sh.run(command), "lds allow")
		}
		sdktest.Contains(t, sh.run("gh api https://other.test/x"), "reaches only the API of github.com")
		for _, request := range sh.seen() {
			if strings.Contains(request, "secret") && request != "/repos/acme/secret " || strings.Contains(request, "password") {
				t.Errorf("GitHub got %s", request)
			}
		}
		sdktest.Equal(t, sh.asks("gh pr list --repo acme/secret").Subject, "https://github.com/acme/secret")
		sdktest.Contains(t, sh.run("gh pr list --repo acme/secret"), "Add fuel")
	})
}
