package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Comparison names two states of the files. It is run with plumbing, because
// git diff writes the index even when optional locks are off.
type Comparison struct {
	program string
	sides   []string
}

// Unstaged compares the index with the working tree.
func Unstaged() Comparison { return Comparison{program: "diff-files"} }

// IndexAgainst compares the commit or tree sha with the index.
func IndexAgainst(sha string) Comparison { return Comparison{"diff-index", []string{"--cached", sha}} }

// FilesAgainst compares the commit or tree sha with the working tree.
func FilesAgainst(sha string) Comparison { return Comparison{"diff-index", []string{sha}} }

// Between compares two commits or trees, by their shas.
func Between(from, to string) Comparison { return Comparison{"diff-tree", []string{"-r", from, to}} }

// Introduced compares a commit with its first parent, or with nothing.
func (r *Repo) Introduced(ctx context.Context, c Commit) (Comparison, error) {
	if len(c.Parents) > 0 {
		return Between(c.Parents[0], c.SHA), nil
	}
	empty, err := r.emptyTree(ctx)
	return Between(empty, c.SHA), err
}

// WithFiles reports whether one side of the comparison is the working tree.
func (c Comparison) WithFiles() bool { return len(c.sides) < 2 }

func (c Comparison) args(specs []Pathspec, options ...string) []string {
	return withPaths(specs, append(append([]string{c.program}, options...), c.sides...)...)
}

// A FileStat counts the lines that changed in a file.
type FileStat struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// Stat lists the files that differ.
func (r *Repo) Stat(ctx context.Context, c Comparison, specs ...Pathspec) ([]FileStat, error) {
	out, err := r.read(ctx, c.args(specs, "--numstat", "-z", "--find-renames", "--ignore-submodules=untracked")...)
	return parseNumstat(out), err
}

// FromOutermost returns stats with their paths as the outermost checkout has them.
func (r *Repo) FromOutermost(stats []FileStat) []FileStat {
	stats = slices.Clone(stats)
	for i := range stats {
		stats[i].Path = r.prefix + stats[i].Path
		if stats[i].OldPath != "" {
			stats[i].OldPath = r.prefix + stats[i].OldPath
		}
	}
	return stats
}

func parseNumstat(out string) []FileStat {
	var files []FileStat
	for out != "" {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		f := strings.SplitN(record, "\t", 3)
		if len(f) < 3 {
			continue
		}
		file := FileStat{Path: f[2], Binary: f[0] == "-"}
		file.Added, _ = strconv.Atoi(f[0])
		file.Deleted, _ = strconv.Atoi(f[1])
		if file.Path == "" {
			file.OldPath, out, _ = strings.Cut(out, "\x00")
			file.Path, out, _ = strings.Cut(out, "\x00")
		}
		// An unmerged file comes twice: first bare, then with its counts.
		if last := len(files) - 1; last >= 0 && files[last].Path == file.Path {
			files = files[:last]
		}
		files = append(files, file)
	}
	return files
}

// Patch returns the unified diff, cut to the session's output limit.
func (r *Repo) Patch(ctx context.Context, c Comparison, specs ...Pathspec) (string, error) {
	options := []string{
		"--patch", "--find-renames", "--ignore-submodules=untracked",
		"--src-prefix=a/" + r.prefix, "--dst-prefix=b/" + r.prefix,
	}
	if c.program == "diff-files" {
		options = append(options, "--ours") // a plain diff for a conflicted file too
	}
	return r.output(ctx, command{args: c.args(specs, options...), clipped: true})
}

// names lists the paths that differ, a rename as two.
func (r *Repo) names(ctx context.Context, c Comparison, options ...string) ([]string, error) {
	out, err := r.read(ctx, c.args(nil, append(options, "--name-only", "-z")...)...)
	return split(out, "\x00"), err
}

// ChangedPaths lists the paths that differ between two commits, a rename as two.
func (r *Repo) ChangedPaths(ctx context.Context, c Comparison) ([]string, error) {
	return r.names(ctx, c)
}
