// Package search finds the lines that match a pattern in a tree of files.
package search

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/lds/lds/plugins/sandbox/internal/text"
	"github.com/lds/lds/plugins/sandbox/internal/walk"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

const (
	// batchSize is how many files a worker takes at a time.
	batchSize  = 32
	maxWorkers = 12
	maxSkipped = 20
)

// A Query says what to find.
type Query struct {
	Pattern          *Pattern
	Include, Exclude []string
	// Context is the number of lines to give on each side of a match.
	Context    int
	MaxResults int
}

// A Result holds the first matches, in the order of a walk.
type Result struct {
	Matches []Match `json:"matches"`
	// Truncated says that there are more.
	Truncated bool `json:"truncated"`
	// Skipped names the first few files and folders that could not be searched.
	Skipped []string `json:"skipped,omitempty"`
}

// A batch is some files, and then what was found in them.
type batch struct {
	files   []walk.Entry
	matches []Match
	skipped []string
}

// Run searches the file or the folder start.
func Run(ctx context.Context, s *sdk.Session, start files.Path, q Query) (Result, error) {
	info, err := start.Lstat()
	if err != nil {
		return Result{}, err
	}
	var found Result
	if info.IsDir() {
		found, err = inFolder(ctx, s, start, q)
	} else {
		found, err = inFile(ctx, start, q)
	}
	if found.Truncated = len(found.Matches) > q.MaxResults; found.Truncated {
		found.Matches = found.Matches[:q.MaxResults]
	}
	found.Skipped = found.Skipped[:min(len(found.Skipped), maxSkipped)]
	return found, cmp.Or(err, ctx.Err())
}

func inFile(ctx context.Context, p files.Path, q Query) (found Result, err error) {
	f, err := text.Open(p, text.Encoding{})
	if err != nil {
		return found, err
	}
	defer f.Close()
	if found.Matches, err = newScanner(ctx, q).scan(f.Raw(), p.String(), nil); err != nil {
		found.Skipped = []string{fmt.Sprintf("%s: %v", p, err)}
	}
	return found, nil
}

// inFolder walks while workers search. A batch is left out only when earlier
// ones hold enough matches, so the result does not depend on timing.
func inFolder(ctx context.Context, s *sdk.Session, start files.Path, q Query) (found Result, err error) {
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
				enough = total.Add(int64(len(b.matches))) > int64(q.MaxResults)
			}
		})
	}

	batches := []*batch{{}}
	options := walk.Options{GitIgnore: true, Include: q.Include, Exclude: q.Exclude}
	found.Skipped, err = walk.Walk(ctx, s, start, options, func(e walk.Entry) bool {
		if !e.Type.IsRegular() {
			return true
		}
		e.Hold()
		b := batches[len(batches)-1]
		if b.files = append(b.files, e); len(b.files) == batchSize {
			queue <- b
			batches = append(batches, &batch{files: make([]walk.Entry, 0, batchSize)})
		}
		return total.Load() <= int64(q.MaxResults)
	})
	queue <- batches[len(batches)-1]
	close(queue)
	workers.Wait()

	for _, b := range batches {
		if len(found.Matches) <= q.MaxResults {
			found.Matches, found.Skipped = append(found.Matches, b.matches...), append(found.Skipped, b.skipped...)
		}
	}
	return found, err
}

// search scans the batch's files, unless it is needless, and lets go of them.
func (b *batch) search(s *scanner, needless bool) {
	for _, e := range b.files {
		if !needless && len(b.matches) <= s.query.MaxResults && s.ctx.Err() == nil {
			f, err := e.Open()
			if err == nil {
				b.matches, err = s.scan(f, e.Path, b.matches)
				_ = f.Close()
			}
			if err != nil {
				b.skipped = append(b.skipped, fmt.Sprintf("%s: %v", e.Path, err))
			}
		}
		e.Release()
	}
	b.files = nil
}
