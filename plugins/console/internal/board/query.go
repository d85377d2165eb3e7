package board

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/secrets"
)

const (
	// patience is how long a page waits for newer answers than it has. Those that come later update it.
	patience = 200 * time.Millisecond
	// A command is run again even if lds knows of no change, since a person may have made one.
	// It then rests for idleRatio times as long as it took, and at least for minIdle.
	idleRatio = 400
	minIdle   = 10 * time.Second
	// forgetAfter is how long an answer that no page shows is kept.
	forgetAfter = 2 * time.Minute
)

// A query is a command of lds, and its last answer. The Board's lock guards it.
type query struct {
	// run runs the command.
	run func() answer
	// outdated reports whether something has happened since the last run began that could change its answer.
	outdated func(began time.Time) bool

	answer             *answer
	began, ended, used time.Time
	// running is closed when the run in progress ends. It is nil if there is none.
	running chan struct{}
}

// An answer is what a command printed, as it was and decoded.
type answer struct {
	printed []byte
	value   any
	err     error
}

// ask returns what `lds COMMAND --json ARGS` last printed. It waits for the first answer, and briefly for a newer one.
// outdated is called with the Board's lock held.
func ask[T any](l *Look, outdated func(last T, began time.Time) bool, command string, args ...string) (T, error) {
	b := l.board
	key := strings.Join(append([]string{command}, args...), "\x00")
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.queries, func(_ string, q *query) bool { return time.Since(q.used) > forgetAfter })
	q := b.queries[key]
	if q == nil {
		q = &query{run: func() answer { return runCommand[T](b, command, args) }}
		q.outdated = func(began time.Time) bool { return outdated(q.answer.value.(T), began) }
		b.queries[key] = q
	}

	b.refresh(q, l.arriving)
	if running := q.running; running != nil {
		var enough <-chan time.Time
		if q.answer != nil {
			enough = time.After(time.Until(l.began.Add(patience)))
		}
		b.mu.Unlock()
		select {
		case <-running:
		case <-enough:
		case <-l.ctx.Done():
		}
		b.mu.Lock()
	}
	shown := q.answer
	if shown == nil {
		return *new(T), l.ctx.Err()
	}
	l.changes = append(l.changes, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.refresh(q, false)
		return q.answer != shown
	})
	return shown.value.(T), shown.err
}

func runCommand[T any](b *Board, command string, args []string) answer {
	var value T
	printed, err := overview.Ask[json.RawMessage](b.life, b.Project, command, args...)
	if err == nil {
		err = json.Unmarshal(secrets.Of(b.Project.Root, nil).JSON(printed), &value)
	}
	return answer{printed: printed, value: value, err: err}
}

// refresh starts the query if that is due. The caller holds the lock.
func (b *Board) refresh(q *query, arriving bool) {
	q.used = time.Now()
	if q.running != nil || q.answer != nil && !q.isDue(arriving) {
		return
	}
	running := make(chan struct{})
	q.running, q.began = running, time.Now()
	b.asking.Go(func() {
		next := q.run()
		b.mu.Lock()
		defer b.mu.Unlock()
		last := cmp.Or(q.answer, &answer{})
		if q.answer == nil || !bytes.Equal(last.printed, next.printed) || fmt.Sprint(last.err) != fmt.Sprint(next.err) {
			q.answer = &next
		}
		q.ended, q.running = time.Now(), nil
		close(running)
	})
}

func (q *query) isDue(arriving bool) bool {
	took, rested := q.ended.Sub(q.began), time.Since(q.ended)
	switch {
	case arriving:
		return true
	case q.outdated(q.began):
		return rested >= took // so that busy agents keep at least half of a core
	}
	return rested > max(minIdle, idleRatio*took)
}

// afterEdits returns the test for an answer that depends on the checkouts or the undo history.
func afterEdits[T any](b *Board) func(T, time.Time) bool {
	return func(_ T, began time.Time) bool { return began.Before(b.edited) }
}
