package git

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/sdk"
)

// A Commit is a commit as tools report it.
type Commit struct {
	reports.Commit
	Parents []string `json:"-"`
	Message string   `json:"-"`
}

// A LogQuery selects commits, newest first.
type LogQuery struct {
	// Revision is a revision or a range. Empty means HEAD, which may be unborn.
	Revision string
	Paths    []Pathspec
	// Pickaxe keeps the commits that change how often the text occurs.
	Pickaxe string
	// Follow goes on through renames of the one file in Paths.
	Follow bool
	// Keep, if set, filters the commits before Limit applies.
	Keep  func(Commit) bool
	Limit int
}

// Log returns the commits that q selects, and whether more exist. It runs git
// once, and stops it as soon as the answer is known.
func (r *Repo) Log(ctx context.Context, q LogQuery) (commits []Commit, more bool, err error) {
	args := []string{"rev-list", "--no-commit-header"}
	if q.Pickaxe != "" || q.Follow {
		r, args = r.withSettings("log.follow=false", "log.showRoot=true"), q.logArgs()
	}
	args = append(args, "--format=%H%x00%an <%ae>%x00%at%x00%P%x00%s%x00%B%x00")
	if q.Keep == nil {
		args = append(args, "--max-count="+strconv.Itoa(q.Limit+1))
	}
	if q.Revision == "" {
		args = append(args, "--ignore-missing", "HEAD")
	} else if err := checkRevision(q.Revision); err != nil {
		return nil, false, err
	} else {
		args = append(args, "--end-of-options", q.Revision)
	}
	parser := &logParser{yield: func(c Commit) bool {
		if q.Keep != nil && !q.Keep(c) {
			return true
		}
		more = len(commits) == q.Limit
		if !more {
			commits = append(commits, c)
		}
		return !more
	}}
	_, err = r.run(ctx, command{args: withPaths(q.Paths, args...), stream: parser})
	switch {
	case more:
		return commits, true, nil
	case q.Revision != "" && exitedWith(err, 128):
		return nil, false, sdk.Errorf(sdk.CodeNotFound, "%w; see git_branch_list", err)
	}
	return commits, false, err
}

// logArgs begins a run of git log, since rev-list looks at no diffs.
func (q LogQuery) logArgs() []string {
	args := []string{"log", "--no-patch", "--no-color", "--no-show-signature", "--no-notes", "--no-textconv"}
	if q.Pickaxe != "" {
		args = append(args, "-S"+q.Pickaxe)
	}
	if q.Follow {
		args = append(args, "--follow")
	}
	return args
}

// CommitStats returns the files that each commit changed from its first parent, by its sha.
func (r *Repo) CommitStats(ctx context.Context, commits []Commit, specs []Pathspec) (map[string][]FileStat, error) {
	var shas strings.Builder
	for _, c := range commits {
		shas.WriteString(c.SHA + "\n")
	}
	args := []string{
		"diff-tree", "--stdin", "-r", "--root", "--diff-merges=first-parent", "--numstat", "-z", "--find-renames",
		"--format=%x00%H", // no path is empty, so two NULs in a row begin a commit
	}
	out, err := r.output(ctx, command{args: withPaths(specs, args...), stdin: shas.String()})
	stats := map[string][]FileStat{}
	for record := range strings.SplitSeq(strings.TrimPrefix(out, "\x00"), "\x00\x00") {
		sha, files, _ := strings.Cut(record, "\x00")
		stats[sha] = r.FromOutermost(parseNumstat(strings.TrimPrefix(files, "\n")))
	}
	return stats, err
}

// Body returns the message without its first paragraph, which is the Summary.
func (c Commit) Body() string {
	_, body, _ := strings.Cut(c.Message, "\n\n")
	return strings.TrimLeft(body, "\n")
}

// ReadCommit returns the commit that rev names.
func (r *Repo) ReadCommit(ctx context.Context, rev string) (Commit, error) {
	sha, err := r.Resolve(ctx, rev)
	if err != nil {
		return Commit{}, err
	}
	commits, _, err := r.Log(ctx, LogQuery{Revision: sha, Limit: 1})
	if len(commits) == 0 {
		return Commit{}, err
	}
	return commits[0], nil
}

// errEnough ends a stream whose rest is not needed.
var errEnough = errors.New("enough output")

// A logParser decodes Log's format as it arrives.
type logParser struct {
	yield   func(Commit) bool
	fields  []string
	partial []byte
}

func (p *logParser) Write(data []byte) (int, error) {
	for rest := data; ; {
		field, tail, whole := bytes.Cut(rest, []byte{0})
		p.partial = append(p.partial, field...)
		if !whole {
			return len(data), nil
		}
		p.fields, p.partial, rest = append(p.fields, string(p.partial)), p.partial[:0], tail
		if len(p.fields) < 6 {
			continue
		}
		f := p.fields
		c := Commit{
			Commit:  reports.Commit{SHA: strings.TrimSpace(f[0]), Author: f[1], Summary: f[4]},
			Parents: strings.Fields(f[3]),
			Message: strings.TrimRight(f[5], "\n"),
		}
		c.ShortSHA = Short(c.SHA)
		c.Timestamp, _ = strconv.ParseInt(f[2], 10, 64)
		p.fields = f[:0]
		if !p.yield(c) {
			return 0, errEnough
		}
	}
}
