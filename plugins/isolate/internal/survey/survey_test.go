package survey

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// eachTree runs a test on a small project, and on one large enough to be watched.
func eachTree(t *testing.T, test func(t *testing.T, top string, take func() *Survey)) {
	for name, folders := range map[string]int{"small": 0, "watched": watchFrom} {
		t.Run(name, func(t *testing.T) {
			h := sdktest.New(t, sdk.Plugin{Name: "test"})
			h.SetConfig("[files]\nhide = ['*.pem']")
			sdktest.InitRepo(t, h.Root(), map[string]string{"justfile": "", "a/b/c/file": "", "x/b/c/.env": ""})
			for i := range folders {
				sdktest.Must(t, os.MkdirAll(fmt.Sprint(h.Root(), "/node_modules/", i), 0o755))
			}
			tree := NewTree(h.Root())
			defer tree.Close()
			take := func() *Survey {
				taken, err := tree.Take(t.Context(), h.Session())
				sdktest.Must(t, err)
				return taken
			}
			take()
			take()
			test(t, h.Root(), take)
		})
	}
}

// names returns the sorted paths outside .git, from top.
func names(top string, paths []string) string {
	var all []string
	for _, path := range paths {
		if name, _ := filepath.Rel(top, path); !strings.HasPrefix(name, ".git") {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestALaterSurveySeesWhatHasChanged(t *testing.T) {
	eachTree(t, func(t *testing.T, top string, take func() *Survey) {
		sdktest.Equal(t, names(top, take().ReadOnly), "justfile x/b/c/.env")

		// The two folders have the same shape, and change places.
		for _, move := range [][2]string{{"a", "was-a"}, {"x", "a"}, {"was-a", "x"}} {
			sdktest.Must(t, os.Rename(filepath.Join(top, move[0]), filepath.Join(top, move[1])))
		}
		sdktest.Equal(t, names(top, take().ReadOnly), "a/b/c/.env justfile")

		sdktest.Must(t, os.RemoveAll(top+"/a/b"))
		sdktest.WriteFiles(t, top, map[string]string{"a/b/c/key.pem": "", "x/b/c/.envrc": "", "x/b/settings.json": ""})
		sdktest.Must(t, os.Symlink("x/b", top+"/.vscode"))
		found := take()
		sdktest.Equal(t, names(top, found.ReadOnly), "justfile x/b/c/.envrc x/b/settings.json")
		sdktest.Equal(t, names(top, found.Hidden), "a/b/c/key.pem")
	})
}

func listed(findings []Finding) string {
	var items []string
	for _, f := range findings {
		items = append(items, f.Path+" "+string(f.Event))
	}
	slices.Sort(items)
	return strings.Join(items, ", ")
}

func TestASweepFindsWhatAnotherRunHasListed(t *testing.T) {
	eachTree(t, func(t *testing.T, top string, take func() *Survey) {
		first := take()
		sdktest.WriteFiles(t, top, map[string]string{"a/b/c/.mcp.json": "", "node_modules/1/.git/config": ""})
		sdktest.Must(t, os.Chmod(top+"/a/b", 0))
		take()
		sdktest.Equal(t, listed(first.Sweep()), "a/b/c/.mcp.json appeared, node_modules/1/.git appeared")
		sdktest.Equal(t, len(take().Sweep()), 0)
	})
}

func TestASweepSparesANewWorktree(t *testing.T) {
	eachTree(t, func(t *testing.T, top string, take func() *Survey) {
		before := take()
		sdktest.Git(t, top, "worktree", "add", "-q", ".worktrees/real")
		pointer := sdktest.ReadFile(t, top+"/.worktrees/real/.git")
		sdktest.WriteFiles(t, top, map[string]string{"copy/.git": pointer, "copy/deep/.env": ""})
		sdktest.Equal(t, listed(before.Sweep()), "copy/.git appeared, copy/deep/.env appeared")
		sdktest.Must(t, os.Remove(top+"/copy/.git")) // a sweep moves nothing
		sdktest.Equal(t, names(top, take().Worktrees), ".worktrees/real")
	})
}

func TestASurveySeesWhatChangesNoListing(t *testing.T) {
	eachTree(t, func(t *testing.T, top string, take func() *Survey) {
		sdktest.Git(t, top, "worktree", "add", "-q", "linked")
		sdktest.WriteFiles(t, top, map[string]string{"hooks/pre-commit": ""})
		take()
		before := take()
		sdktest.Equal(t, names(top, before.Worktrees), "linked")
		sdktest.Must(t, os.WriteFile(top+"/justfile", []byte("new:"), 0o644))
		sdktest.Equal(t, listed(before.Sweep()), "justfile changed")

		sdktest.Must(t, os.WriteFile(top+"/linked/.git", []byte("nothing"), 0o644))
		sdktest.Equal(t, names(top, take().Worktrees), "")
		sdktest.Git(t, top, "config", "core.hooksPath", "hooks")
		sdktest.Contains(t, names(top, take().ReadOnly), "hooks ", "linked/justfile")
	})
}
