//go:build linux

package e2e

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const remotePassword = "open-sesame-4711"

// withOrigin gives the repository a remote that wants a password, and returns a colleague's clone of it.
func (g gitShell) withOrigin() (colleague gitShell) {
	served := filepath.Join(g.Home, "served")
	g.Git("clone", "-q", "--bare", ".", served+"/origin.git")
	g.Git("-C", served+"/origin.git", "config", "uploadpack.allowFilter", "true")
	backend := &cgi.Handler{
		Path: g.Git("--exec-path") + "/git-http-backend",
		Env:  []string{"GIT_PROJECT_ROOT=" + served, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != remotePassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	g.t.Cleanup(server.Close)
	g.Git("remote", "add", "origin", strings.Replace(server.URL, "://", "://me:"+remotePassword+"@", 1)+"/origin.git")
	g.Git("fetch", "-q")
	g.Git("branch", "-qu", "origin/main")
	g.Git("clone", "-q", served+"/origin.git", served+"/colleague")
	return gitShell{World: g.In(served + "/colleague"), t: g.t}
}

var requestID = regexp.MustCompile(`lds allow (\w+)`)

func TestShellGitReachesTheUsersRemotes(t *testing.T) {
	g := newGitShell(t, nil)
	colleague := g.withOrigin()
	colleague.commit("src/b", "theirs\n")
	colleague.Git("tag", "-am", "One", "v1")
	colleague.Git("push", "-q", "origin", "main", "main:theirs", "main:brief", "v1")

	g.run("git commit -q --allow-empty -m Mine && git pull -q --rebase")
	g.subjects("Mine, Person's b, First commit")
	g.sees("v1", "describe", "origin/theirs")
	colleague.Git("push", "-q", "origin", ":brief")
	g.run("git fetch -q --prune")
	g.sees("", "branch", "-r", "--list", "*brief")
	seen := g.run("git remote -v; git config --list; cat .git/config; git ls-remote origin; env")
	equal(t, "the password shows", strings.Contains(seen, remotePassword), false)

	id := requestID.FindStringSubmatch(g.refused("git push", "push main to origin"))
	equal(t, "lds allow", g.LDS("allow", id[1]).Exit, 0)
	g.run("git push -q")
	g.sees(g.Git("rev-parse", "main"), "rev-parse", "origin/main")
	colleague.Git("pull", "-q")
	colleague.subjects("Mine, Person's b, First commit")

	g.refused("git commit -q --allow-empty --amend -m Other", "have been pushed")
	g.refused("git -c core.hooksPath=/dev/null reset -q --soft HEAD~", "have been pushed")
	g.refused("git update-ref refs/remotes/origin/main HEAD~", "only a fetch or a push")
	g.refused("git fetch --depth 1", "shallow")
	g.subjects("Mine, Person's b, First commit")
	shell(g.agent, "git remote set-url origin https://example.invalid/x.git")
	g.refused("git push origin main:other", "you have changed the remote")
	g.isSound()
}

func TestShellGitForcesOnlyItsOwnBranch(t *testing.T) {
	w := confinedWorld(t, map[string]string{"src/a": "a\n"})
	w.Config("[git]\nallow_push = true")
	g := gitShell{World: w, t: t}.start()
	colleague := g.withOrigin()
	colleague.commit("src/b", "theirs\n")
	colleague.Git("push", "-q", "origin", "main:theirs")
	g.run("git switch -qc here && git commit -q --allow-empty -m One && git push -qu origin here && " +
		"git commit -q --allow-empty --amend -m Two && git push -q --force-with-lease && git switch -q main")
	g.run("git push -q origin here:scratch && git push -q origin :scratch")
	g.refused("git push --force origin $(git commit-tree -m Root HEAD^{tree}):main", "a branch of your own")
	g = g.inWorktree("w")

	g.run("git commit -q --allow-empty -m One && git push -qu origin w")
	g.sees("origin/w", "rev-parse", "--abbrev-ref", "@{upstream}")
	g.run("git commit -q --allow-empty --amend -m Two && git push -q --force-with-lease")
	g.run("git switch -qc brief && git push -q origin HEAD && git switch -q w && git branch -qD brief")
	g.run("git push -q origin --delete brief")
	g.refused("git push origin HEAD:main", "git_land")
	for _, command := range []string{
		"git push --force origin HEAD:theirs", "git push origin :theirs",
		"git fetch -q && git branch theirs HEAD --no-track && git push --force-with-lease origin theirs",
	} {
		g.refused(command, "a branch of your own")
	}
	colleague.Git("fetch", "-q")
	colleague.Git("switch", "-q", "w")
	colleague.commit("src/c", "review\n")
	colleague.Git("push", "-q")
	g.refused("git fetch -q && git push --force-with-lease", "nobody else has pushed")
	colleague.Git("fetch", "-q", "--prune")
	colleague.subjects("Person's c, Two, First commit", "origin/w")
	colleague.subjects("Person's b, First commit", "origin/theirs")
	colleague.subjects("First commit", "origin/main")
	colleague.sees("", "branch", "-r", "--list", "*brief")
}

func TestShellGitInOtherKindsOfRepository(t *testing.T) {
	for name, flags := range map[string]string{
		"shallow": "--depth=1", "partial": "--filter=blob:none", "sparse": "--sparse -c index.sparse=true",
		"split": "-c core.splitIndex=true", "many files": "-c feature.manyFiles=true", "borrowing": "--reference=",
	} {
		t.Run(name, func(t *testing.T) {
			source := gitShell{World: confinedWorld(t, map[string]string{"src/a": "first\n", "docs/b": "b\n"}), t: t}
			source.commit("src/a", "second\n")
			source.withOrigin()
			flags = strings.Replace(flags, "--reference=", "--reference="+source.Dir, 1)
			source.Run("sh", "-c", "git clone -q "+flags+" $(git remote get-url origin) ../clone")
			g := gitShell{World: source.In(filepath.Dir(source.Dir) + "/clone"), t: t}
			if name == "sparse" {
				g.Git("sparse-checkout", "set", "src")
			}
			g = g.start()
			g.run("echo third > src/a; git commit -qam Mine; echo new > src/c; git add -A")
			g.sees("A  src/c", "status", "--short")
			g.sees("docs/b\nsrc/a", "ls-tree", "-r", "--name-only", "HEAD")
			if name == "shallow" {
				g.run("git fetch -q --unshallow")
			}
			equal(t, "the oldest version", g.run("git show HEAD~2:src/a"), "first")
			g.subjects("Mine, Person's a, First commit")
			g.isSound()
		})
	}
}

func TestShellGitSignsWithTheUsersKey(t *testing.T) {
	w := confinedWorld(t, nil)
	key := filepath.Join(w.Home, ".ssh", "signing")
	w.Must(os.Mkdir(filepath.Dir(key), 0o700))
	w.Run(sdktest.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
	signers := "* " + sdktest.ReadFile(t, key+".pub")
	sdktest.WriteFiles(t, w.Home, map[string]string{"signers": signers})
	for name, value := range map[string]string{
		"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": "~/signers",
	} {
		w.Git("config", "--global", name, value)
	}
	g := gitShell{World: w, t: t}.start()
	g.run("git commit -q --allow-empty -m Signed && git tag -sm One v1 && ! cat " + key + " 2>/dev/null")
	g.sees("G", "log", "-1", "--format=%G?")
	g.Git("verify-tag", "v1")
	g.refused("echo anything | $(git config gpg.program) -bsau me", "only a commit or a tag")
	w.Must(os.Remove(key))
	w.Must(os.Remove(key + ".pub"))
	g.refused("git commit -q --allow-empty -m Unsigned", "could not sign")
	g.subjects("Signed, First commit")
}

func TestShellGitSignsWithGPG(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Setenv("GNUPGHOME", w.SocketDir())
	w.Run(sdktest.Need(t, "gpg"), "-q", "--batch", "--passphrase=", "--quick-generate-key", "me@example.com", "ed25519")
	stopAgent := exec.Command("gpgconf", "--kill", "gpg-agent")
	stopAgent.Env = w.Env
	t.Cleanup(func() { _ = stopAgent.Run() })
	w.Git("config", "--global", "commit.gpgSign", "true")
	w.Git("config", "--global", "user.signingKey", "me@example.com")
	g := gitShell{World: w, t: t}.start()
	g.run("git commit -q --allow-empty -m Signed && git tag -sm One v1")
	g.sees("G", "log", "-1", "--format=%G?")
	g.Git("verify-tag", "v1")
	w.Git("config", "--global", "user.signingKey", "nobody@example.com")
	g.refused("git commit -q --allow-empty -m Unsigned", "could not sign")
	g.subjects("Signed, First commit")
}

func TestShellGitStoresAndPushesLargeFiles(t *testing.T) {
	w := confinedWorld(t, nil)
	sdktest.Need(t, "git-lfs")
	w.Config("[git]\nallow_push = true")
	g := gitShell{World: w, t: t}
	g.Git("lfs", "install")
	g.commit(".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n")
	g.commit("old.bin", "the person's\n")
	origin := filepath.Join(g.Home, "origin.git")
	g.Git("init", "-q", "--bare", "-b", "main", origin)
	g.Git("remote", "add", "origin", "file://"+origin)
	g.Git("push", "-qu", "origin", "main")

	g = g.start()
	equal(t, "a file that the person stored", g.run("rm old.bin; git checkout -q old.bin; cat old.bin"), "the person's")
	g.run("echo mine > new.bin && git add new.bin && git commit -qm Large && git push -q")
	sdktest.Contains(t, g.Git("show", "HEAD:new.bin"), "oid sha256:")
	g.Git("lfs", "fsck")
	g.Git("clone", "-q", "file://"+origin, g.Home+"/clone")
	equal(t, "what a colleague gets", sdktest.ReadFile(t, g.Home, "clone/new.bin"), "mine\n")
}

func TestShellGitPullsAChangeToAProtectedFile(t *testing.T) {
	g := newGitShell(t, map[string]string{".envrc": "old\n", "local": "shared\n"})
	colleague := g.withOrigin()
	colleague.commit(".envrc", "new\n")
	colleague.Git("push", "-q")
	g.Git("update-index", "--skip-worktree", "local")
	g.Write(map[string]string{"local": "the person's own\n"})

	g.remarked("echo mine > src/a; git commit -qam Mine; git pull -q --rebase", "lds has written")
	g.subjects("Mine, Person's .envrc, First commit")
	equal(t, "the files", g.Run("cat", ".envrc", "local"), "new\nthe person's own")
	g.sees("H .envrc\nS local", "ls-files", "-t", ".envrc", "local")
	equal(t, "the agent's view", g.run("git status --short"), "")
}

func TestShellGitWithNoMounts(t *testing.T) {
	w := confinedWorld(t, map[string]string{"src/a": "a\n"})
	w.Config("[git]\nallow_push = true\n[isolation]\nbackend = 'landlock'")
	g := gitShell{World: w, t: t}.start()
	if info := g.agent.OK("workspace_info", nil); !strings.Contains(info, `"isolation":"landlock"`) {
		unavailable(t, "Landlock", info)
	}
	colleague := g.withOrigin()
	colleague.commit("src/b", "theirs\n")
	colleague.Git("push", "-q")
	// As lint-staged does, the hook drops the variables that name the repository.
	g.hook("pre-commit", "unset GIT_DIR GIT_WORK_TREE; echo hooked >> src/c; git add src/c")
	g.run("cd src; echo more >> a; git add a; git commit -qm Mine && git pull -q --rebase && git push -q")
	g.run("echo more >> src/a")
	g.agent.OK("git_commit", rig.Args{"message": "Tool"})
	g.subjects("Tool, Mine, Person's b, First commit")
	g.sees("hooked\nhooked", "show", "HEAD:src/c")
	g.sees(g.Git("rev-parse", "HEAD~"), "rev-parse", "origin/main")
	g.run(`git init -q "$TMPDIR/other" && git -C "$TMPDIR/other" commit -q --allow-empty -m Elsewhere`)
	g.sees("", "status", "--short")
}
