package sdk

import (
	"context"
	"runtime/debug"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

type (
	serverKey   struct{}
	progressKey struct{}
)

// Logger returns the logger whose lines appear in the host's log.
func Logger(ctx context.Context) hclog.Logger { return hclog.FromContext(ctx) }

// Progress tells the client how far the call of ctx has come. total is 0 when
// unknown. It is safe for concurrent use, and does nothing outside a call or
// after it. The host passes on a few reports a second at most.
func Progress(ctx context.Context, done, total float64, message string) {
	if r, ok := ctx.Value(progressKey{}).(*reporter); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.stream != nil {
			progress := &pluginv1.Progress{Done: done, Total: total, Message: validText(message)}
			_ = r.stream.Send(&pluginv1.CallResponse{Event: &pluginv1.CallResponse_Progress{Progress: progress}})
		}
	}
}

// A RunNote tells the operator's log how a program that a call ran stands.
type RunNote struct {
	// ID is that under which its output is kept, if it is.
	ID string
	// Status is a few words, such as "exit code 2" or "running".
	Status string
	// ExitCode is nil if the program has not ended by itself.
	ExitCode *int
	// Refused has a sentence for each thing that confinement refused it. The log shows each as a remark
	// of lds's, so other news of the run can go here too.
	Refused []string
}

// NoteRun puts the note beside the call of ctx in `lds log`. A later note replaces an
// earlier one. It does nothing outside a call or after it.
func NoteRun(ctx context.Context, note RunNote) {
	r, ok := ctx.Value(progressKey{}).(*reporter)
	if !ok {
		return
	}
	wire := &pluginv1.RunNote{Id: validText(note.ID), Status: validText(note.Status), Refused: validTexts(note.Refused)}
	if note.ExitCode != nil {
		wire.ExitCode = new(int32(*note.ExitCode))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.run = wire
}

// A reporter takes what a handler says of its call, until the result is due.
type reporter struct {
	mu     sync.Mutex
	stream pluginv1.PluginService_CallServer
	run    *pluginv1.RunNote
}

// close returns what NoteRun was last given.
func (r *reporter) close() *pluginv1.RunNote {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stream = nil
	return r.run
}

// ToolsChanged tells the host that Plugin.ProjectTools now has another answer.
// ctx is, or derives from, a context that the sdk passed in; it may have ended.
func ToolsChanged(ctx context.Context) {
	if s, ok := ctx.Value(serverKey{}).(*server); ok {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

// Background runs work that outlasts the call of ctx, which must derive from
// a context that the sdk passed in. The context given to work ends when the
// plugin must exit. A host that replaces the plugin waits for work first.
func Background(ctx context.Context, work func(context.Context)) {
	s, ok := ctx.Value(serverKey{}).(*server)
	if !ok {
		panic("sdk.Background needs a context from the sdk")
	}
	s.busy.add()
	go func() {
		defer s.busy.done()
		defer func() {
			if r := recover(); r != nil {
				s.log.Error("panic in background work", "panic", r, "stack", string(debug.Stack()))
			}
		}()
		work(s.bind(s.life))
	}()
}

// A tally counts work in hand. Unlike a WaitGroup it may gain work while
// someone waits, and the wait can be given up.
type tally struct {
	mu   sync.Mutex
	n    int
	idle chan struct{}
}

func (t *tally) add() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.n++
	if t.n == 1 {
		t.idle = make(chan struct{})
	}
}

func (t *tally) done() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.n--
	if t.n == 0 {
		close(t.idle)
	}
}

func (t *tally) wait(ctx context.Context) error {
	t.mu.Lock()
	idle := t.idle
	t.mu.Unlock()
	if idle == nil {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
