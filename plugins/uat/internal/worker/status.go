package worker

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk/store"
)

const staleHours = 24

// status is .status.json, which monitors read.
type status struct {
	Version     int         `json:"version"`
	GeneratedAt queue.Stamp `json:"generated_at"`
	Host        string      `json:"host"`
	Queue       struct {
		Pending    int `json:"pending"`
		InProgress int `json:"in_progress"`
		Results    int `json:"results"`
		Archive    int `json:"archive"`
	} `json:"queue"`
	Worker struct {
		Alive    bool   `json:"alive"`
		PID      *int   `json:"pid"`
		LockPath string `json:"lock_path"`
		*health
	} `json:"worker"`
	OldestPending *oldest `json:"oldest_pending"`
	Stuck         struct {
		Count     int     `json:"count"`
		Oldest    *int    `json:"oldest_age_seconds"`
		Threshold float64 `json:"threshold_minutes"`
	} `json:"stuck_in_progress"`
	Stale struct {
		Count     int `json:"count"`
		Threshold int `json:"threshold_hours"`
	} `json:"stale_pending"`
}

type oldest struct {
	ID        string      `json:"id"`
	Age       int         `json:"age_seconds"`
	CreatedAt queue.Stamp `json:"created_at"`
}

// health is what the status says of a live worker.
type health struct {
	Executor   string      `json:"executor"`
	ChromePort int         `json:"chrome_port"`
	LastTick   queue.Stamp `json:"last_tick"`
	Failures   int         `json:"consecutive_infra_failures"`
}

func (w *worker) setHealth(change func(*health)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.health)
}

// noteTick returns how many ticks in a row have now failed.
func (w *worker) noteTick(completed int, err error) (failures int) {
	w.setHealth(func(h *health) {
		h.LastTick = queue.Now()
		if completed > 0 {
			h.Failures = 0
		}
		if err != nil {
			h.Failures++
		}
		failures = h.Failures
	})
	return failures
}

// publishStatus keeps the status fresh, however long a tick takes. stop
// records that the worker has gone.
func (w *worker) publishStatus(ctx context.Context) (stop func()) {
	ctx = context.WithoutCancel(ctx)
	w.health = health{Executor: "cdp", LastTick: queue.Now()}
	if w.Claude != "" {
		w.health.Executor = "cdp+claude"
	}
	w.writeStatus(ctx, true)
	stopWriting := every(min(w.Poll, 15*time.Second), func() { w.writeStatus(ctx, true) })
	return func() {
		stopWriting()
		w.writeStatus(ctx, false)
	}
}

func (w *worker) writeStatus(ctx context.Context, alive bool) {
	s := w.survey(ctx)
	s.Worker.Alive, s.Worker.LockPath = alive, filepath.Join(w.queue.Dir, pidFile)
	if alive {
		w.setHealth(func(h *health) { s.Worker.PID, s.Worker.health = new(os.Getpid()), new(*h) })
	}
	data, _ := json.MarshalIndent(s, "", "  ")
	if err := store.WriteFile(filepath.Join(w.queue.Dir, ".status.json"), append(data, '\n'), 0o644); err != nil {
		w.log.Printf("writing the status: %v", err)
	}
}

// survey describes the queue. A folder that cannot be read counts as empty: the tick reports it.
func (w *worker) survey(ctx context.Context) status {
	s := status{Version: 1, GeneratedAt: queue.Now()}
	s.Host, _ = os.Hostname()
	s.Stuck.Threshold, s.Stale.Threshold = w.Stuck.Minutes(), staleHours
	pending, _ := w.queue.List(ctx, queue.Pending)
	running, _ := w.queue.List(ctx, queue.InProgress)
	s.Queue.Pending, s.Queue.InProgress = len(pending.Tests), len(running.Tests)
	s.Queue.Results, _ = w.queue.Size(queue.Results)
	s.Queue.Archive, _ = w.queue.Size(queue.Archive)
	for _, t := range pending.Tests {
		if t.CreatedAt.Time().IsZero() {
			continue
		}
		age := int(time.Since(t.CreatedAt.Time()).Seconds())
		if s.OldestPending == nil || age > s.OldestPending.Age {
			s.OldestPending = &oldest{t.PublicID(), age, t.CreatedAt}
		}
		if age > staleHours*3600 {
			s.Stale.Count++
		}
	}
	for _, t := range running.Tests {
		if silence := w.queue.Silence(t); silence > w.Stuck {
			s.Stuck.Count++
			if s.Stuck.Oldest == nil || int(silence.Seconds()) > *s.Stuck.Oldest {
				s.Stuck.Oldest = new(int(silence.Seconds()))
			}
		}
	}
	return s
}
