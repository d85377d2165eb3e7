package worktree

import (
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func newWorktree(t *testing.T) (main string, d Dir) {
	sdktest.ScratchHome(t)
	t.Setenv("PYTHONPATH", "")
	main = sdktest.TempDir(t)
	sdktest.InitRepo(t, main, nil)
	sdktest.Git(t, main, "worktree", "add", "-q", ".worktrees/one")
	_, mainIsOne := Find(main)
	d, ok := Find(main + "/.worktrees/one")
	sdktest.Equal(t, ok && !mainIsOne, true)
	return main, d
}

func TestOnlyInstalledProgramsAreBorrowed(t *testing.T) {
	main, d := newWorktree(t)
	sdktest.WriteFiles(t, main, map[string]string{
		".venv/pyvenv.cfg": "", ".venv/bin/pytest": "", ".venv/bin/ruff": "", ".worktrees/one/.venv/bin/ruff": "",
		"node_modules/.bin/jest": "", "scripts/test": "",
	})
	for program, want := range map[string]bool{
		".venv/bin/pytest": true, "./node_modules/.bin/jest": true,
		".venv/bin/ruff": false, ".venv/bin/absent": false, "scripts/test": false, "pytest": false,
	} {
		if _, ok := d.Borrow(program); ok != want {
			t.Errorf("for %s it is %t", program, ok)
		}
	}
}

func TestEditableInstallsAreRedirectedOrReported(t *testing.T) {
	main, d := newWorktree(t)
	// The worktree has a copy of the main checkout's environment.
	sdktest.WriteFiles(t, d.top+"/.venv/lib/python3.13/site-packages", map[string]string{
		"a.pth": "import site\r\n" + main + "/src\r\n/elsewhere\n" + d.top + "/own\n",
		"__editable___b_finder.py": "MAPPING: dict[str, str] = {'flat': '" + main + "/flat', " +
			"'ns.inner': '" + main + "/lib/ns/inner', 'renamed': '" + main + "/code'}\n",
	})
	env, warnings := d.Redirect("pytest")
	sdktest.Equal(t, strings.ReplaceAll(strings.Join(env, " "), d.top, "W"), "PYTHONPATH=W:W/lib:W/src")
	sdktest.Equal(t, len(warnings), 1)
	sdktest.Contains(t, warnings[0], "package renamed is installed from the main checkout")
}

func TestANodeWorkspaceWithoutItsOwnModulesIsReported(t *testing.T) {
	main, d := newWorktree(t)
	warnings := func() int {
		_, found := d.Redirect("npm")
		return len(found)
	}
	sdktest.WriteFiles(t, main, map[string]string{"node_modules/@app/other/x": "", "packages/a/x": ""})
	sdktest.Must(t, os.Symlink("@app/other", main+"/node_modules/stored"))
	sdktest.Equal(t, warnings(), 0)
	sdktest.Must(t, os.Symlink("../../packages/a", main+"/node_modules/@app/a"))
	sdktest.Equal(t, warnings(), 1)
	sdktest.Must(t, os.Mkdir(d.top+"/node_modules", 0o755))
	sdktest.Equal(t, warnings(), 0)
}
