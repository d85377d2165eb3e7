//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestTheUsersHomeIsHiddenButForItsPrograms(t *testing.T) {
	w := confinedWorld(t, nil)
	home := map[string]string{
		".npmrc": "fund=false\n//r.test/:_authToken=" + madeUpKey + "\n", ".cargo/bin/old": "",
		"tools/hello/lib/text": "hello\n", "tools/hello/bin/hello": "#!/bin/sh\ncat ${0%/bin/*}/lib/text\n",
		"src/other/bin/script": "",
	}
	for name := range strings.FieldsSeq(`.bash_history .claude/projects/a.jsonl .mozilla/logins.json Documents/tax.txt
		src/other/.env .cargo/credentials.toml .config/unknown/login .local/share/keyrings/login .cache/mail/inbox`) {
		home[name] = madeUpKey
	}
	sdktest.WriteFiles(t, w.Home, home)
	w.Setenv("PATH", os.ExpandEnv(strings.ReplaceAll("~/tools/hello/bin:~/.cargo/bin:~/src/other/bin:$PATH", "~", w.Home)))
	a := w.Serve("--isolate")
	equal(t, "files with a secret", mustRun(t, a, "grep -rls "+madeUpKey+" ~ || true"), "")
	equal(t, "a program, and a setting", mustRun(t, a, "hello; cat ~/.npmrc"), "hello\nfund=false\n")

	mustRun(t, a, "echo mine > ~/.bash_history && ! touch ~/tools/hello/lib/text")
	equal(t, "the user's file", sdktest.ReadFile(t, w.Home, ".bash_history"), madeUpKey)
	equal(t, "the next agent's", mustRun(t, w.Serve("--isolate"), "cat ~/.bash_history"), "mine\n")
	other := w.In(filepath.Join(filepath.Dir(w.Dir), "other"))
	other.InitRepo(map[string]string{"a": ""})
	equal(t, "another project sees it", shell(other.Serve("--isolate"), "grep mine ~/.bash_history").passed(), false)
}

func TestARunsLogKeepsNoSecretOfItsCommand(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	mustRun(t, a, "DB_PASS=Hq3vN8sLw5Yt true")
	sdktest.Contains(t, a.OK("shell_logs", nil), "DB_PASS=*** true")
}

func TestAMissingGlobalJustfileIsNotMadeAFolder(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Must(os.Mkdir(w.Home+"/shared", 0o700))
	w.Config("[paths]\nglobal_justfile = '~/shared/all.just'\n[isolation]\nwrite = ['~/shared']")
	mustRun(t, w.Serve("--isolate"), "touch "+w.Home+"/shared/other && ! echo planted: >> "+w.Home+"/shared/all.just")
	equal(t, "the file", sdktest.ReadFile(t, w.Home, "shared/all.just"), "")
}
