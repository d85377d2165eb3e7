package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// hookVariables are those by which git tells a hook what it is working on.
const hookVariables = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_EDITOR GIT_REFLOG_ACTION " +
	"GIT_AUTHOR_* GITHEAD_*"

// OwnHooksDir returns core.hooksPath if that is a relative path in the working
// tree, so that each checkout has hooks of its own. Otherwise it returns "".
func (r *Repo) OwnHooksDir(ctx context.Context) (string, error) {
	dir, err := r.line(ctx, "config", "--type=path", "--get", "core.hooksPath")
	if !filepath.IsLocal(dir) || roots.InGitDir(dir) || filepath.Clean(dir) == "." {
		return "", err
	}
	return filepath.Clean(dir), err
}

// HasCommitHooks reports whether a hook would run, and could refuse, when this checkout makes a commit.
func (r *Repo) HasCommitHooks(ctx context.Context) (bool, error) {
	dir, err := r.line(ctx, "rev-parse", "--git-path", "hooks")
	names := []string{"pre-commit", "pre-merge-commit", "pre-rebase", "prepare-commit-msg", "commit-msg"}
	return slices.ContainsFunc(names, func(name string) bool {
		return isExecutable(filepath.Join(roots.Abs(r.Path, dir), name))
	}), err
}

// confineHooks returns the flags that make git run confined each hook that the
// agent could have edited. Git itself stays free to write .git: the flags point
// it at a folder of scripts, each of which starts one hook. Call done after git.
func (r *Repo) confineHooks(ctx context.Context) (flags []string, done func(), err error) {
	dir, err := r.line(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return nil, nil, err
	}
	dir = roots.Abs(r.Path, dir)
	wrapper, err := sdk.Wrapper(ctx, r.session)
	if err != nil {
		return nil, nil, err
	}
	// Even an empty folder counts, since a merge can fill it before git looks there.
	needed := r.editable(dir)
	scripts := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		hook := filepath.Join(dir, entry.Name())
		if !isExecutable(hook) || strings.Contains(entry.Name(), ".") {
			continue
		}
		confined := r.editable(dir) || r.editable(hook)
		scripts[entry.Name()] = hookScript(wrapper, hook, confined)
		needed = needed || confined
	}
	if !needed {
		return nil, func() {}, nil
	}

	parent := filepath.Join(r.session.StateDir, "git", "hooks")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, nil, err
	}
	standIn, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, nil, err
	}
	done = func() { _ = os.RemoveAll(standIn) }
	for name, script := range scripts {
		if err := writeScript(filepath.Join(standIn, name), script); err != nil {
			done()
			return nil, nil, err
		}
	}
	return []string{"-c", "core.hooksPath=" + standIn}, done, nil
}

// editable reports whether path, or where it leads, is in a working tree.
func (r *Repo) editable(path string) bool {
	return slices.ContainsFunc([]string{path, roots.Real(path)}, func(path string) bool {
		_, inTree := r.Holding(path)
		return inTree && !roots.Within(r.CommonDir, path)
	})
}

func hookScript(wrapper []string, hook string, confined bool) string {
	if !confined {
		return "#!/bin/sh\nexec " + shellquote.Word(hook) + ` "$@"` + "\n"
	}
	name := filepath.Base(hook)
	var words []string
	for _, word := range append(slices.Clone(wrapper), "--name="+name) {
		words = append(words, shellquote.Word(word))
	}
	for variable := range strings.FieldsSeq(hookVariables) {
		words = append(words, shellquote.Word("--env="+variable))
	}
	if strings.HasSuffix(name, "-msg") {
		words = append(words, `--write="$1"`) // the message, which such a hook may change
	}
	// Through a shell, since git lets a hook go without a #! line.
	words = append(words, `-- /bin/sh -c '"$0" "$@"'`, shellquote.Word(hook), `"$@"`)
	return "#!/bin/sh\nexec " + strings.Join(words, " ") + "\n"
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// writeScript keeps other goroutines from forking meanwhile. A child that held
// the file open for writing would make it "busy" to git.
func writeScript(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}
