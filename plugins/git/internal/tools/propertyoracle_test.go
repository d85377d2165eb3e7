package tools

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk/sdktest"
)

// An oracle is another repository, with the same objects, in which git itself runs.
type oracle struct{ fixture }

func newOracle(root fixture) oracle {
	o := oracle{fixture{t: root.t, dir: sdktest.TempDir(root.t)}}
	o.git("init", "-q")
	o.write(files{".git/objects/info/alternates": filepath.Join(root.dir, ".git/objects")})
	return o
}

// run returns the tree that an operation with the commit other makes of head,
// if resolveConflicts deals with each conflict.
func (o oracle) run(head, operation, other string) (tree string, conflicted bool) {
	o.git("checkout", "-q", "--force", "--detach", head)
	flags := map[string][]string{
		"merge":       {"--no-ff", "--no-commit"},
		"cherry-pick": {"--mainline=1", "--no-commit"},
		"revert":      {"--mainline=1", "--no-commit"},
	}[operation]
	err := o.try(append(append([]string{operation}, flags...), other)...)
	for err != nil {
		if !resolveConflicts(o.fixture) {
			o.t.Fatalf("git %s %s failed on %s: %v", operation, other, head, err)
		}
		conflicted, err = true, nil
		o.git("add", "-A")
		if operation == "rebase" {
			err = o.try("rebase", "--continue")
		}
	}
	return o.git("write-tree"), conflicted
}

// resolveConflicts gives each conflicted file a fixed content, and reports whether there was one.
func resolveConflicts(f fixture) bool {
	unmerged := f.git("ls-files", "--unmerged")
	for line := range strings.Lines(unmerged) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		f.write(files{name: strings.Repeat("resolved\n", 9)})
	}
	return unmerged != ""
}

// An observation is the state of a checkout, as git itself gives it.
type observation struct {
	head, index string
	// files has the object name of each file on disk.
	files map[string]string
}

func observe(f fixture) observation {
	o := observation{
		head:  f.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
		index: f.git("ls-files", "--stage"),
		files: map[string]string{},
	}
	var present []string
	for _, name := range scenarioFiles {
		if _, err := os.Stat(filepath.Join(f.dir, name)); err == nil {
			present = append(present, name)
		}
	}
	for i, object := range strings.Fields(f.git(append([]string{"hash-object", "--"}, present...)...)) {
		o.files[present[i]] = object
	}
	return o
}

func (o observation) same(other observation) bool {
	return o.head == other.head && o.index == other.index && maps.Equal(o.files, other.files)
}

// contents says where each object is.
func (o observation) contents(withIndex bool) map[string]string {
	where := map[string]string{}
	for name, object := range o.files {
		where[object] = name
	}
	for line := range strings.Lines(o.index) {
		if withIndex {
			where[strings.Fields(line)[1]] = "the index's " + line
		}
	}
	return where
}

// reachableObjects returns those that the refs, the HEADs and the stash reach. No reflog counts.
func reachableObjects(f fixture) map[string]bool {
	stashes := strings.Fields(f.git("stash", "list", "--format=%H"))
	found := map[string]bool{}
	list := f.git(append([]string{"rev-list", "--objects", "--no-object-names", "--all"}, stashes...)...)
	for object := range strings.FieldsSeq(list) {
		found[object] = true
	}
	return found
}
