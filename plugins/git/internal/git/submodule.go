package git

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// CodeInSubmodule is the code for a path that another repository has charge of.
const CodeInSubmodule = "in_submodule"

// A Submodule is one whose checkout differs from what the index has.
type Submodule struct {
	Path string
	// Moved says that it is at another commit.
	Moved bool
}

// SubmodulePaths returns the paths of the submodules whose checkouts differ from the index.
func (s *Status) SubmodulePaths() []string {
	paths := make([]string, len(s.Submodules))
	for i, submodule := range s.Submodules {
		paths[i] = submodule.Path
	}
	return paths
}

// An Inner is the checkout of a submodule.
type Inner struct {
	*Repo
	// Folder is its relative path in the outer checkout, and Staged the commit that the outer index has for it.
	Folder, Staged string

	outer *Repo
}

// SubmoduleAt returns the submodule that is checked out at the relative path,
// or nil. Any other nested repository gives nil, since an agent could have written its config.
func (r *Repo) SubmoduleAt(ctx context.Context, folder string) *Inner {
	if folder == "." || r.lstat(folder+"/.git") == nil {
		return nil
	}
	index, err := r.readEntries(ctx, folder)
	if err != nil || len(index[folder]) == 0 || !strings.HasPrefix(index[folder][0], submoduleMode) {
		return nil
	}
	dir := filepath.Join(r.Path, folder)
	checkout, ok := roots.FindCheckout(dir)
	if !ok || checkout.Path != dir {
		return nil
	}
	inner := Open(r.session, checkout)
	inner.prefix = r.prefix + folder + "/"
	return &Inner{Repo: inner, Folder: folder, Staged: strings.Fields(index[folder][0])[1], outer: r}
}

// SubmoduleAround returns the outermost submodule that the relative path lies inside, or nil.
func (r *Repo) SubmoduleAround(ctx context.Context, file string) *Inner {
	folder := ""
	for part := range strings.SplitSeq(path.Dir(file), "/") {
		folder = path.Join(folder, part)
		if inner := r.SubmoduleAt(ctx, folder); inner != nil {
			return inner
		}
	}
	return nil
}

// Within returns the submodule's own name for a path of the outer checkout.
func (in *Inner) Within(file string) string { return strings.TrimPrefix(file, in.Folder+"/") }

// Refusal returns the error for a change to the submodule's files.
func (in *Inner) Refusal() error {
	const message = "%s is a submodule, and its files belong to that repository, so nothing was changed; " +
		"to work on them, call session_start with root %s"
	return sdk.Errorf(CodeInSubmodule, message, in.Folder, in.Path)
}

// CommitAt returns the commit that the outer revision has for the submodule.
func (in *Inner) CommitAt(ctx context.Context, revision string) (string, error) {
	sha, err := in.outer.line(ctx, "rev-parse", "--verify", "--quiet", revision+":"+in.Folder)
	if err == nil && sha != "" {
		sha, err = in.lookUp(ctx, sha)
	}
	if err == nil && sha == "" {
		const message = "%s does not have the submodule %s, or has it at a commit that was not fetched"
		return "", sdk.Errorf(sdk.CodeNotFound, message, Short(revision), in.Folder)
	}
	return sha, err
}

// Translate returns the comparison inside the submodule that stands for an outer one.
func (in *Inner) Translate(ctx context.Context, c Comparison) (Comparison, error) {
	var sides []string
	for _, side := range c.sides {
		if strings.HasPrefix(side, "-") {
			continue
		}
		sha, err := in.CommitAt(ctx, side)
		if err != nil {
			return c, err
		}
		sides = append(sides, sha)
	}
	switch {
	case len(sides) == 0:
		return FilesAgainst(in.Staged), nil
	case len(sides) == 2:
		return Between(sides[0], sides[1]), nil
	case slices.Contains(c.sides, "--cached"):
		return Between(sides[0], in.Staged), nil
	}
	return FilesAgainst(sides[0]), nil
}

// LeftBehind reports whether the submodule at path is at a commit that this
// repository has recorded for it before. A merge or a switch moves the pointer
// and not the checkout, and leaves it so; new work in the submodule does not.
func (r *Repo) LeftBehind(ctx context.Context, path string) (bool, error) {
	inner := r.SubmoduleAt(ctx, path)
	if inner == nil {
		return false, nil
	}
	head, err := inner.Head(ctx)
	if err != nil || head == "" {
		return false, err
	}
	// Saved commits record any checkout, so they prove nothing.
	args := []string{"rev-list", "--full-history", "--reflog", "--exclude=refs/lds/*", "--all"}
	commits, err := r.read(ctx, withPaths(Literal(path), args...)...)
	if err != nil {
		return false, err
	}
	args = []string{"diff-tree", "--stdin", "-r", "-m", "--root", "--no-abbrev", "--ignore-submodules=none"}
	changes, err := r.output(ctx, command{args: withPaths(Literal(path), args...), stdin: commits})
	return strings.Contains(changes, " "+head+" "), err
}
