package git

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
)

// A Commit is a commit as tools report it.
type Commit struct {
	SHA      string `json:"sha"`
	ShortSHA string `json:"short_sha"`
	Summary  string `json:"summary"`
	// Author is "Name <email>", and Timestamp the author's time in epoch seconds.
	Author    string `json:"author"`
	Timestamp int64  `json:"timestamp"`

	Parents []string `json:"-"`
	Message string   `json:"-"`
}

// A LogQuery selects commits, newest first.
type LogQuery struct {
	// Revision is a revision or a range. Empty means HEAD, which may be unborn.
	Revision string
	Paths    []Pathspec
	// Keep, if set, filters the commits before Limit applies.
	Keep  func(Commit) bool
	Limit int
}

// Log returns the commits that q selects, and whether more exist. It runs git
// once, and stops it as soon as the answer is known.
func (r *Repo) Log(ctx context.Context, q LogQuery) (commits []Commit, more bool, err error) {
	args := []string{"rev-list", "--no-commit-header", "--format=%H%x00%an <%ae>%x00%at%x00%P%x00%s%x00%B%x00"}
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
		if more = len(commits) == q.Limit; !more {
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
		if p.partial = append(p.partial, field...); !whole {
			return len(data), nil
		}
		p.fields, p.partial, rest = append(p.fields, string(p.partial)), p.partial[:0], tail
		if len(p.fields) < 6 {
			continue
		}
		f := p.fields
		c := Commit{
			SHA:     strings.TrimSpace(f[0]),
			Author:  f[1],
			Parents: strings.Fields(f[3]),
			Summary: f[4],
			Message: strings.TrimRight(f[5], "\n"),
		}
		c.ShortSHA = Short(c.SHA)
		c.Timestamp, _ = strconv.ParseInt(f[2], 10, 64)
		if p.fields = f[:0]; !p.yield(c) {
			return 0, errEnough
		}
	}
}
