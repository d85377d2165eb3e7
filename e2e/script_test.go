package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// TestScripts runs testdata/script, in the language of package testscript.
// A script has bin/ on PATH and $WORK/home as HOME. It also has two commands:
//
//	need PROGRAM...   go on only if these are installed, as sdktest.Need does
//	repo DIR          make DIR a repository with its files committed, and go there
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(rig.Environ(home), env.Vars...)
			env.Setenv("HOME", home)
			env.Setenv("PATH", rig.Checkout("bin")+":"+os.Getenv("PATH"))
			sdktest.WriteFiles(env.T().(testing.TB), home, map[string]string{".gitconfig": sdktest.GitConfig})
			env.Values["t"] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"need": func(ts *testscript.TestScript, _ bool, programs []string) {
				for _, program := range programs {
					sdktest.Need(ts.Value("t").(testing.TB), program)
				}
			},
			"repo": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o755))
				ts.Check(ts.Chdir(args[0]))
				ts.Check(ts.Exec("git", "init", "-q"))
				ts.Check(ts.Exec("git", "add", "-A"))
				ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "First commit"))
			},
		},
	})
}
