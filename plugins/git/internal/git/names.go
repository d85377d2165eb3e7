package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

const (
	maxName = 1024
	maxPath = 4096
)

// checkRevision refuses what git could take for an option or an exclusion.
func checkRevision(rev string) error {
	if rev == "" || len(rev) > maxName || rev[0] == '-' || rev[0] == '^' || strings.ContainsFunc(rev, unicode.IsControl) {
		const message = "%q is not a revision; give a branch, a tag or a commit's sha"
		return sdk.Errorf(sdk.CodeInvalidArgument, message, clip.Line(rev, 100))
	}
	return nil
}

// CheckName refuses a name that a branch or tag cannot have, by the rules of
// git check-ref-format, or that git would take for something else.
func CheckName(name string) error {
	badPart := func(part string) bool { return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") }
	badRune := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	malformed := slices.ContainsFunc(strings.Split(name, "/"), badPart) || strings.ContainsFunc(name, badRune) ||
		strings.HasSuffix(name, ".") || strings.Contains(name, "..") || strings.Contains(name, "@{")
	if malformed || len(name) > maxName || name[0] == '-' || name == "@" || name == "HEAD" {
		const message = "%q is not a valid branch or tag name; use one like fix/login"
		return sdk.Errorf(sdk.CodeInvalidArgument, message, clip.Line(name, 100))
	}
	return nil
}

// Relative returns path, which is absolute or starts at the top of the
// checkout, in the form that git prints. The top itself is ".".
func (r *Repo) Relative(path string) (string, error) {
	if path == "" || len(path) > maxPath || strings.ContainsRune(path, 0) {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "%q is not a path", clip.Line(path, 100))
	}
	rel := filepath.Clean(path)
	if filepath.IsAbs(rel) {
		if !roots.Within(r.Path, rel) {
			rel = roots.Real(rel)
		}
		rel, _ = filepath.Rel(r.Path, rel)
	}
	if !filepath.IsLocal(rel) || roots.InGitDir(rel) {
		const message = "%s is not among the files of %s; give a path from the top of that checkout"
		return "", sdk.Errorf(sdk.CodePathNotAllowed, message, clip.Line(path, 500), r.Path)
	}
	return filepath.ToSlash(rel), nil
}

// Exists reports whether the working tree has anything at the relative path.
func (r *Repo) Exists(path string) bool {
	_, err := os.Lstat(filepath.Join(r.Path, path))
	return err == nil
}

// Has reports whether the relative path, or glob, names anything in the working tree or the index.
func (r *Repo) Has(ctx context.Context, path string) bool {
	if r.Exists(path) {
		return true
	}
	out, _ := r.output(ctx, command{args: []string{"ls-files", "--", ":(top)" + path}, clipped: true})
	return out != ""
}

// InHistory reports whether a commit of the revision or range, or else of HEAD, touched the relative path.
func (r *Repo) InHistory(ctx context.Context, revision, path string) bool {
	if checkRevision(revision) != nil {
		revision = "HEAD"
	}
	out, _ := r.read(ctx, "rev-list", "--max-count=1", "--end-of-options", revision, "--", ":(top)"+path)
	return out != ""
}

// A Pathspec selects files, in git's syntax.
type Pathspec string

// Literal returns the pathspecs that match exactly the relative paths, and
// what lies below them.
func Literal(paths ...string) []Pathspec {
	specs := make([]Pathspec, len(paths))
	for i, path := range paths {
		specs[i] = Pathspec(":(literal)" + path)
	}
	return specs
}

// Pathspecs converts an agent's paths. One that names an existing file means
// that file, whatever characters it has. Any other may be a glob, or an
// exclusion that begins with ":!".
func (r *Repo) Pathspecs(paths ...string) ([]Pathspec, error) {
	var specs []Pathspec
	for _, path := range paths {
		rel, err := r.Relative(path)
		if err != nil {
			return nil, err
		}
		magic := ":(top)"
		if r.Exists(rel) {
			magic = ":(literal)"
		} else if excluded, ok := CutExclusion(rel); ok {
			magic, rel = ":(top,exclude)", excluded
		}
		specs = append(specs, Pathspec(magic+rel))
	}
	return specs, nil
}

// ExactPathspecs is Pathspecs for a change. It also takes the name of a tracked
// file that was deleted, such as [id].tsx, for that file alone.
func (r *Repo) ExactPathspecs(ctx context.Context, paths ...string) ([]Pathspec, error) {
	specs, err := r.Pathspecs(paths...)
	for i, spec := range specs {
		path, glob := strings.CutPrefix(string(spec), ":(top)")
		if exact := Literal(path); glob && strings.ContainsAny(path, `*?[\`) && r.CheckKnown(ctx, exact, false) == nil {
			specs[i] = exact[0]
		}
	}
	return specs, err
}

// CutExclusion returns path without the prefix that makes it an exclusion, and whether it had one.
func CutExclusion(path string) (string, bool) {
	for _, prefix := range []string{":!", ":^", ":(exclude)"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			return rest, true
		}
	}
	return path, false
}

// withPaths ends args with "--" and specs.
func withPaths(specs []Pathspec, args ...string) []string {
	args = append(slices.Clip(args), "--")
	for _, spec := range specs {
		args = append(args, string(spec))
	}
	return args
}
