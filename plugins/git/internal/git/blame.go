package git

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// Blame says which commit last changed each line. A line that is not committed
// yet has a sha of zeros.
type Blame struct {
	Lines []BlameLine `json:"lines"`
	// Commits describes each commit of Lines once.
	Commits []Commit `json:"commits"`
}

// A BlameLine is a line of a file, and its commit.
type BlameLine struct {
	Line     int    `json:"line"`
	ShortSHA string `json:"short_sha"`
	Text     string `json:"text"`
}

// Blame annotates the file at the relative path, from line first to line last,
// or to its end if last is 0. The file is that of the commit sha or, if sha is
// empty, of the working tree.
func (r *Repo) Blame(ctx context.Context, sha, path string, first, last int) (Blame, error) {
	if err := r.checkBlamable(ctx, sha, path); err != nil {
		return Blame{}, err
	}
	args := []string{"blame", "--porcelain", "--no-textconv", "--no-ignore-revs-file"}
	if sha != "" {
		args = append(args, sha)
	}
	if last > 0 {
		args = append(args, "-L"+strconv.Itoa(first)+","+strconv.Itoa(last))
	} else if first > 1 {
		args = append(args, "-L"+strconv.Itoa(first)+",")
	}
	out, err := r.read(ctx, append(args, "--", path)...)
	if first > 1 && exitedWith(err, 128) {
		err = sdk.Errorf(sdk.CodeInvalidArgument, "%w; try a lower start_line", err)
	}
	return parseBlame(out), err
}

func (r *Repo) checkBlamable(ctx context.Context, sha, path string) error {
	if sha != "" {
		kind, _ := r.line(ctx, "cat-file", "-t", sha+":"+path)
		if kind != "blob" {
			return sdk.Errorf(sdk.CodeNotFound, "commit %s has no file %s; git_show lists its folders", Short(sha), path)
		}
		return nil
	}
	if !roots.Within(r.Path, roots.Real(filepath.Dir(filepath.Join(r.Path, path)))) {
		return sdk.Errorf(sdk.CodePathNotAllowed, "%s is not a file inside %s", path, r.Path)
	}
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	return r.CheckKnownAt(ctx, head, Literal(path), false)
}

func parseBlame(out string) Blame {
	var blame Blame
	var commit Commit
	var number int
	seen := map[string]bool{}
	for _, line := range split(out, "\n") {
		key, value, _ := strings.Cut(line, " ")
		switch text, isText := strings.CutPrefix(line, "\t"); {
		case isText:
			blame.Lines = append(blame.Lines, BlameLine{Line: number, ShortSHA: commit.ShortSHA, Text: text})
			if !seen[commit.SHA] {
				seen[commit.SHA], blame.Commits = true, append(blame.Commits, commit)
			}
			commit = Commit{}
		case commit.SHA == "": // sha, line then, line now
			commit.SHA, commit.ShortSHA = key, Short(key)
			now, _, _ := strings.Cut(after(value, 1), " ")
			number, _ = strconv.Atoi(now)
		case key == "author":
			commit.Author = value
		case key == "author-mail":
			commit.Author += " " + value
		case key == "author-time":
			commit.Timestamp, _ = strconv.ParseInt(value, 10, 64)
		case key == "summary":
			commit.Summary = value
		}
	}
	return blame
}
