// Package search finds the lines that match a pattern in a tree of files.
//
// Each line is cut to 400 bytes around the match. A file with a line of over 16 MiB is skipped and
// named, as is one of over 64 MiB that must be decoded or searched across lines.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/search/match"
	"github.com/lds/lds/plugins/sandbox/internal/search/walk"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

const (
	// batchSize is how many files a worker takes at a time.
	batchSize  = 32
	maxWorkers = 12
	maxSkipped = 20
)

// Output says what a search is to tell of each file.
type Output string

// The outputs, by the names that the agent gives.
const (
	Matches Output = "matches"
	Files   Output = "files"
	Counts  Output = "count"
)

// A Query says what to find.
type Query struct {
	Pattern *match.Pattern
	// Multiline lets a match span lines.
	Multiline bool
	Encoding  text.Encoding
	Walk      walk.Options
	Output    Output
	// Context is the number of lines to give on each side of a match.
	Context int
	// Limit is how many matches are wanted or, for the other outputs, how many files.
	// The search may find more before it stops.
	Limit int
}

// A File is one that matches.
type File struct {
	Path string
	// Count is the number of matching lines, if the output is Counts.
	Count   int
	Matches []Match
}

// A Result holds the first files that match, in the order of a walk.
type Result struct {
	Files []File
	// Skipped names the first few files and folders that could not be searched.
	Skipped []string

	// size is what counts toward the query's Limit.
	size                   int
	omitted                walk.Omitted
	binary, notUTF8, links walk.Sample
}

// Notes tells what was passed over, where that may explain the result.
func (r *Result) Notes() []string {
	notes := r.omitted.Notes(r.size == 0, "set ignored to include them")
	if r.size == 0 {
		notes = slices.Concat(notes,
			r.binary.Note("binary files are not searched: %s"),
			r.links.Note("links are not followed: %s; give one as path"))
	}
	return append(notes, r.notUTF8.Note("not UTF-8, so the query cannot match there: %s; name their encoding")...)
}

// add searches one file.
func (r *Result) add(s *scanner, f io.ReaderAt, path string) {
	found, err := s.scan(f, path, s.query.Limit-r.size)
	switch {
	case errors.Is(err, errBinary):
		r.binary.Add(path)
	case err != nil:
		r.skip(path, err)
	case s.notUTF8 && found.Count == 0:
		r.notUTF8.Add(path)
	}
	if found.Count > 0 {
		r.Files = append(r.Files, found)
		r.size += max(len(found.Matches), 1)
	}
}

func (r *Result) skip(path string, why error) {
	r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %v", path, why))
}

func (r *Result) merge(other *Result) {
	r.Files, r.Skipped = append(r.Files, other.Files...), append(r.Skipped, other.Skipped...)
	r.size += other.size
	r.binary.Merge(other.binary)
	r.notUTF8.Merge(other.notUTF8)
}

// InFile searches one file, which the agent knows as path.
func InFile(ctx context.Context, p files.Path, path string, q Query) (*Result, error) {
	f, err := text.Open(p, q.Encoding)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	found := &Result{}
	found.add(newScanner(ctx, q), f.Raw(), path)
	return found, ctx.Err()
}

// A batch is some files, and then what was found in them.
type batch struct {
	entries []walk.Entry
	found   Result
}

// InFolder walks while workers search. A batch is left out only when earlier
// ones hold enough matches, so the result does not depend on timing.
func InFolder(ctx context.Context, s *sdk.Session, start files.Path, q Query) (*Result, error) {
	count := min(runtime.GOMAXPROCS(0), maxWorkers)
	queue := make(chan *batch, 4*count)
	var total atomic.Int64
	var workers sync.WaitGroup
	for range count {
		workers.Go(func() {
			scanner := newScanner(ctx, q)
			enough := false
			for b := range queue {
				b.search(scanner, enough)
				// All that is counted by now lies in batches before this worker's next.
				enough = total.Add(int64(b.found.size)) >= int64(q.Limit)
			}
		})
	}

	found, batches := &Result{}, []*batch{{}}
	omitted, err := walk.Walk(ctx, s, start, q.Walk, func(e walk.Entry) bool {
		if e.Type == fs.ModeSymlink {
			found.links.Add(e.Path)
		}
		if !e.Type.IsRegular() {
			return true
		}
		e.Hold()
		b := batches[len(batches)-1]
		b.entries = append(b.entries, e)
		if len(b.entries) == batchSize {
			queue <- b
			batches = append(batches, &batch{entries: make([]walk.Entry, 0, batchSize)})
		}
		return total.Load() < int64(q.Limit)
	})
	queue <- batches[len(batches)-1]
	close(queue)
	workers.Wait()

	found.omitted, found.Skipped = omitted, omitted.Unreadable
	for _, b := range batches {
		if found.size < q.Limit {
			found.merge(&b.found)
		}
	}
	found.Skipped = found.Skipped[:min(len(found.Skipped), maxSkipped)]
	return found, cmp.Or(err, ctx.Err())
}

// search scans the batch's files, unless it is needless, and lets go of them.
func (b *batch) search(s *scanner, needless bool) {
	for _, e := range b.entries {
		if !needless && b.found.size < s.query.Limit && s.ctx.Err() == nil {
			if f, err := e.Open(); err != nil {
				b.found.skip(e.Path, err)
			} else {
				b.found.add(s, f, e.Path)
				_ = f.Close()
			}
		}
		e.Release()
	}
	b.entries = nil
}
