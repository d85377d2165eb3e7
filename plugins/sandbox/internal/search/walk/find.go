package walk

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// A Found is a file or a link.
type Found struct {
	Path string
	// Modified is in nanoseconds, if it was asked for.
	Modified int64
}

// A segment is what one goroutine found in one stretch of the walk. Segments are
// linked in the order in which a single goroutine would have come to them.
type segment struct {
	found   []Found
	omitted Omitted
	next    *segment
}

// A pool walks subfolders at the same time.
type pool struct {
	slots   chan struct{}
	working sync.WaitGroup
	limit   int
	// withTimes asks for each file's Modified.
	withTimes bool
}

// Find returns the files and links that Walk would visit, in the same order, using
// several processors. It may stop once it has the first limit of them.
func Find(
	ctx context.Context, s *sdk.Session, start files.Path, o Options, limit int, withTimes bool,
) (found []Found, omitted Omitted, _ error) {
	w, err := newWalker(ctx, s, start, o)
	if err != nil {
		return nil, omitted, err
	}
	first := w.segment
	// Most folders are small. With several waiting for each processor, none falls idle between two.
	const perProcessor = 4
	w.pool = &pool{
		slots:     make(chan struct{}, perProcessor*min(runtime.GOMAXPROCS(0), 8)),
		limit:     limit,
		withTimes: withTimes,
	}
	w.visit = w.collect()
	err = w.run()
	w.pool.working.Wait()
	if err != nil && !errors.Is(err, errStop) {
		return nil, omitted, err
	}
	for part := first; part != nil; part = part.next {
		found = append(found, part.found...)
		omitted.merge(part.omitted)
	}
	if len(found) < limit {
		omitted.unusedGlobs = w.filter.unused()
	}
	return found, omitted, ctx.Err()
}

// collect returns the visitor that adds files to w's segment.
func (w *walker) collect() func(Entry) bool {
	count := 0
	return func(e Entry) bool {
		if e.Type.IsDir() {
			return true
		}
		file := Found{Path: e.Path}
		if w.pool.withTimes {
			info, _ := e.Stat() // a file that has just gone has no time
			file.Modified = info.Modified
		}
		w.segment.found = append(w.segment.found, file)
		count++
		return count < w.pool.limit
	}
}

// enterInParallel has another goroutine enter the folder e, if one is free.
func (w *walker) enterInParallel(e Entry, at position) bool {
	if w.pool == nil {
		return false
	}
	select {
	case w.pool.slots <- struct{}{}:
	default:
		return false
	}
	helper := *w
	rest := &segment{next: w.segment.next}
	helper.segment = &segment{next: rest}
	helper.visit = helper.collect()
	w.segment.next, w.segment = helper.segment, rest
	e.Hold()
	w.pool.working.Go(func() {
		_ = helper.enter(e, at) // it has either found enough, or been cancelled
		e.Release()
		<-helper.pool.slots
	})
	return true
}
