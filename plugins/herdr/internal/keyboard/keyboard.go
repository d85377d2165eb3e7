// Package keyboard types into a pane, and never over what the operator has typed there.
package keyboard

import (
	"context"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/herdr/internal/herdr"
	"github.com/lds/lds/plugins/herdr/internal/screen"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// drawTime is how long a pane has to show what it was sent.
const drawTime = 2 * time.Second

// A Keyboard is the sole right, among all lds processes, to type into a pane.
type Keyboard struct {
	// Line is the pane's input line when the Keyboard was taken.
	Line screen.Line
	// Release gives the right up.
	Release func()

	client     *herdr.Client
	pane       herdr.Pane
	target     string
	allowShell bool
	drawn      string
	file       store.File[memory]
	last       memory
}

// A memory is what lds last typed into a pane.
type memory struct {
	// Terminal tells the pane from an earlier one with the same id.
	Terminal string `json:"terminal"`
	Text     string `json:"text"`
	// Shown is the stand-in that the pane drew for long text.
	Shown string `json:"shown,omitempty"`
	// Entered says that Enter followed.
	Entered bool `json:"entered,omitempty"`
}

// Take waits for the pane's turn, and reads it.
func Take(
	ctx context.Context,
	s *sdk.Session,
	client *herdr.Client,
	target string,
	allowShell bool,
) (*Keyboard, error) {
	pane, err := client.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.StateDir, "herdr", store.Key(pane.ID))
	k := &Keyboard{
		client:     client,
		pane:       pane,
		target:     target,
		allowShell: allowShell,
		file:       store.File[memory]{Path: path + ".json", Version: 1},
	}
	if k.Release, err = store.Lock(ctx, path+".lock"); err != nil {
		return nil, err
	}
	if k.last, err = k.file.Read(); err == nil {
		k.drawn, err = client.Screen(ctx, pane)
	}
	if err != nil {
		k.Release()
		return nil, err
	}
	if k.Line = screen.Read(k.drawn); k.last.Terminal != pane.Terminal {
		k.last = memory{}
	}
	return k, nil
}

// Type types text into an empty line.
func (k *Keyboard) Type(ctx context.Context, text string) error {
	if err := k.mayType(text); err != nil {
		return err
	}
	m := memory{Terminal: k.pane.Terminal, Text: text}
	if err := k.file.Write(m); err != nil {
		return err
	}
	if err := k.client.Type(ctx, k.pane, text); err != nil {
		return err
	}
	line := k.awaitDrawing(
		ctx,
		func(l screen.Line) bool { return l.Holds(text) || l.Collapsed() || k.Line.Kind == screen.Unknown },
	)
	if !line.Collapsed() {
		return nil
	}
	m.Shown = line.Unsent
	return k.file.Write(m)
}

// Run types text into an empty line, and presses Enter.
func (k *Keyboard) Run(ctx context.Context, text string) error {
	if err := k.mayType(text); err != nil {
		return err
	}
	return k.enter(ctx, text, func() error { return k.client.Run(ctx, k.pane, text) })
}

// Submit presses Enter on what Type typed, and returns that text.
func (k *Keyboard) Submit(ctx context.Context) (string, error) {
	if err := k.maySubmit(); err != nil {
		return "", err
	}
	return k.last.Text, k.enter(ctx, k.last.Text, func() error { return k.client.Type(ctx, k.pane, "\r") })
}

func (k *Keyboard) enter(ctx context.Context, text string, send func() error) error {
	if err := k.file.Write(memory{Terminal: k.pane.Terminal, Text: text, Entered: true}); err != nil {
		return err
	}
	if err := send(); err != nil {
		return err
	}
	// A shell's prompt gives way to output, but an agent without its box is half drawn.
	k.awaitDrawing(ctx, func(l screen.Line) bool {
		return l.Unsent == "" && (l.Kind != screen.Unknown || k.Line.Kind != screen.Claude)
	})
	return nil
}

// awaitDrawing waits for the screen to change, to a line that is as expected.
// Otherwise the next sender could still find the line empty. The keys have been
// sent, so a failure to read is not one of the call.
func (k *Keyboard) awaitDrawing(ctx context.Context, expected func(screen.Line) bool) (line screen.Line) {
	for deadline := time.Now().Add(drawTime); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		drawn, err := k.client.Screen(ctx, k.pane)
		if line = screen.Read(drawn); err != nil || drawn != k.drawn && expected(line) {
			break
		}
	}
	return line
}
