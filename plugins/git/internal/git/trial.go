package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// trialSettings keep git from running hooks or daemons, and from writing beside the real index.
const trialSettings = "GIT_CONFIG_PARAMETERS='core.hooksPath=/dev/null' 'core.fsmonitor=false' " +
	"'core.splitIndex=false' 'core.sparseCheckout=false' 'core.safecrlf=false'"

// A Trial tries merges in a temporary folder, which has its own objects, index
// and working tree. It changes nothing in the repository.
type Trial struct {
	repo *Repo
	dir  string
}

// NewTrial returns a Trial for the checkouts of r's repository. The caller must Close it.
func (r *Repo) NewTrial() (*Trial, error) {
	dir, err := os.MkdirTemp("", "lds-trial-")
	if err != nil {
		return nil, err
	}
	t := &Trial{repo: r, dir: dir}
	err = errors.Join(
		os.MkdirAll(t.path("objects/info"), 0o700),
		os.MkdirAll(t.path("git/reftable"), 0o700),
		os.WriteFile(t.path("objects/info/alternates"), []byte(filepath.Join(r.CommonDir, "objects")), 0o600),
		os.WriteFile(t.path("git/commondir"), []byte(r.CommonDir), 0o600),
	)
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close deletes the temporary folder.
func (t *Trial) Close() { _ = os.RemoveAll(t.dir) }

func (t *Trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *Trial) env(more ...string) []string {
	return append(more, trialSettings, "GIT_OBJECT_DIRECTORY="+t.path("objects"), "GIT_INDEX_FILE="+t.path("index"))
}

// Snapshot returns the tree of the commit head, with the files that a checkout
// now has at paths. Only the Trial knows that tree.
func (t *Trial) Snapshot(ctx context.Context, checkout *Repo, head string, paths []string) (string, error) {
	if len(paths) == 0 {
		return head, nil
	}
	var out string
	for _, c := range []command{
		{args: []string{"read-tree", head}},
		{args: []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, stdin: joinNUL(paths)},
		{args: []string{"write-tree"}},
	} {
		var err error
		c.env = t.env()
		if out, err = checkout.output(ctx, c); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(out), nil
}

// Conflicts lists the files in which two commits or trees conflict, when they
// are merged from the commit base. git merge-tree could tell only from git 2.38 on.
func (t *Trial) Conflicts(ctx context.Context, base, ours, theirs string) ([]string, error) {
	err := errors.Join(
		os.RemoveAll(t.path("index")),
		os.RemoveAll(t.path("files")),
		os.Mkdir(t.path("files"), 0o700),
		os.WriteFile(t.path("git/HEAD"), []byte(base+"\n"), 0o600),
	)
	if err != nil {
		return nil, err
	}
	scratch := t.repo.At(roots.Checkout{Path: t.path("files")})
	env := t.env("GIT_DIR="+t.path("git"), "GIT_WORK_TREE="+scratch.Path, "GIT_ATTR_SOURCE="+ours)
	run := func(args ...string) (string, error) { return scratch.output(ctx, command{args: args, env: env}) }
	if _, err := run("read-tree", ours); err != nil {
		return nil, err
	}
	if _, err := run("merge-recursive", base, "--", ours, theirs); !exitedWith(err, 1) {
		return nil, err
	}
	out, err := run("ls-files", "--unmerged", "-z")
	return pathsOfEntries(out), err
}
