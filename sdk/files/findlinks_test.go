package files_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/sdktest"
)

func TestANewLinkIsSeenAtOnceInAWatchedProject(t *testing.T) {
	content := map[string]string{}
	for i := range 60 {
		content[fmt.Sprint("d/", i, "/f")] = ""
	}
	h := newHost(t, content)
	root := h.Root()
	protects := func(target string, change func()) {
		t.Helper()
		for range 3 {
			expect(t, h, files.Write, "", target)
		}
		change()
		expect(t, h, files.Write, refused, target)
	}
	protects("1", func() { link(t, h, "d/7/.env", root+"/1") })
	protects("2", func() { link(t, h, "new/deep/justfile", root+"/2") })
	protects("3", func() { link(t, h, "new/deep/.envrc", root+"/3") })
	link(t, h, "d/8/plain/mcp.json", root+"/4")
	protects("4", func() { sdktest.Must(t, os.Rename(root+"/d/8/plain", root+"/d/8/.cursor")) })
	protects("5", func() { link(t, h, "d/8/.cursor/hooks.json", root+"/5") })
	protects("6", func() {
		sdktest.Must(t, os.RemoveAll(root))
		sdktest.WriteFiles(t, root, content)
		link(t, h, "d/9/.env", root+"/6")
	})
	expect(t, h, files.Write, "", "1", "2")
}

func TestAKeptListingFollowsItsFolderAndNotItsTimes(t *testing.T) {
	h := newHost(t, map[string]string{"a/plain/f": "", "a/other/f": ""})
	root, old := h.Root(), time.Unix(1e9, 0)
	link(t, h, "a/plain/.env", root+"/1")
	sdktest.Must(t, os.Chtimes(root+"/a/other", old, old))
	time.Sleep(60 * time.Millisecond) // a listing is kept only once the folder has been still
	expect(t, h, files.Write, "", "2")

	link(t, h, "a/other/.env", root+"/2")
	sdktest.Must(t, os.Chtimes(root+"/a/other", old, old))
	sdktest.Must(t, os.Rename(root+"/a", root+"/b"))
	expect(t, h, files.Write, refused, "1", "2")
}

func TestAChangeToGitsConfigIsSeenAtOnce(t *testing.T) {
	h := newHost(t, nil)
	home := os.Getenv("HOME")
	for i, file := range []string{"included", "nested", "included"} {
		hook := fmt.Sprint("hooks", i, "/pre-commit")
		for range 3 {
			expect(t, h, files.Write, "", hook)
		}
		sdktest.WriteFiles(t, home, map[string]string{".config/git/config": "[include]\npath = ~/included\n"})
		sdktest.WriteFiles(t, home, map[string]string{"included": "[include]\npath = nested\n"})
		sdktest.WriteFiles(t, home, map[string]string{file: fmt.Sprint("[core]\nhooksPath = hooks", i)})
		expect(t, h, files.Write, refused, hook)
	}
}
