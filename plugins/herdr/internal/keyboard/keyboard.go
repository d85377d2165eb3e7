// Package keyboard types into a pane, and never over what the operator has typed there.
//
// Sends to a pane take turns across all lds processes, and each waits up to 2 s for the
// pane to draw it. An agent takes an Enter that follows text at once for a part of a paste.
// So in an agent's pane Enter comes 300 ms later, as with Herdr's own "agent prompt", and
// after the line has been read again. A shell gets the line and Enter together. If the
// screen does not tell whether the line has gone, the result says only that Enter was pressed.
//
// What the pane shows decides, and nothing overrides a refusal:
//
//   - An empty line, or a dim suggestion: typing is allowed, and submitting is nothing_to_submit.
//   - Exactly what herdr_agent_send typed: submitting presses Enter, and typing is unsent_operator_text.
//   - Any other text: both are unsent_operator_text.
//   - A dialog, a password prompt, a blocked agent, or lds's last command with nothing under it: both are
//     pane_not_ready.
//   - No input line that lds knows: typing is allowed, and submitting is pane_not_ready.
//
// Text is one line, with no control character. If an agent's box still holds it after Enter, the error is
// not_submitted. Herdr has no conditional send, so the operator can type between the read and the write.
package keyboard

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/herdr/internal/herdr"
	"github.com/lds/lds/plugins/herdr/internal/screen"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

const (
	// drawTime is how long a pane has to show what it was sent.
	drawTime = 2 * time.Second
	// enterDelay is the least time between text and its Enter in an agent's pane.
	// An agent takes an Enter that comes sooner for a part of a paste.
	enterDelay = 300 * time.Millisecond
)

// A Keyboard is the sole right, among all lds processes, to type into a pane.
type Keyboard struct {
	// Line is the pane's input line when it was last read.
	Line screen.Line
	// Suggestion is the dim text that the line showed when the Keyboard was taken.
	Suggestion string
	// Release gives the right up.
	Release func()

	client     *herdr.Client
	pane       herdr.Pane
	target     string
	allowShell bool
	drawn      string
	file       store.File[lastTyped]
	last       lastTyped
}

// lastTyped is what lds last typed into a pane.
type lastTyped struct {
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
		file:       store.File[lastTyped]{Path: path + ".json", Version: 1},
	}
	k.Release, err = store.Lock(ctx, path+".lock")
	if err != nil {
		return nil, err
	}
	k.last, err = k.file.Read()
	if err == nil {
		err = k.look(ctx)
	}
	if err != nil {
		k.Release()
		return nil, err
	}
	k.Suggestion = k.Line.Suggestion
	if k.last.Terminal != k.pane.Terminal {
		k.last = lastTyped{}
	}
	return k, nil
}

// look reads the pane's status and its screen.
func (k *Keyboard) look(ctx context.Context) (err error) {
	k.pane, err = k.client.Find(ctx, k.pane.ID)
	if err != nil {
		return err
	}
	k.drawn, err = k.client.Screen(ctx, k.pane)
	k.Line = screen.Read(k.drawn)
	return err
}

func (k *Keyboard) remember(last lastTyped) error {
	last.Terminal = k.pane.Terminal
	k.last = last
	return k.file.Write(last)
}

func (k *Keyboard) isAgent() bool { return k.pane.Agent != "" || k.Line.Kind == screen.Claude }

// Type types text into an empty line. When it returns, the pane is ready for Enter.
func (k *Keyboard) Type(ctx context.Context, text string) error {
	if err := k.mayType(text); err != nil {
		return err
	}
	if err := k.remember(lastTyped{Text: text}); err != nil {
		return err
	}
	if err := k.client.Type(ctx, k.pane, text); err != nil {
		return err
	}
	line, _ := k.awaitDrawing(ctx, func(l screen.Line) bool {
		return l.Holds(text) || l.Collapsed() || k.Line.Kind == screen.Unknown
	})
	if k.isAgent() {
		time.Sleep(enterDelay)
	}
	if !line.Collapsed() {
		return nil
	}
	return k.remember(lastTyped{Text: text, Shown: line.Unsent})
}

// Run types text into an empty line, and presses Enter. gone says that the line was seen to go.
func (k *Keyboard) Run(ctx context.Context, text string) (gone bool, err error) {
	if !k.isAgent() {
		if err := k.mayType(text); err != nil {
			return false, err
		}
		k.last = lastTyped{Text: text}
		return k.enter(ctx, func() error { return k.client.Run(ctx, k.pane, text) })
	}
	if err := k.Type(ctx, text); err != nil {
		return false, err
	}
	// The operator may have typed meanwhile, or a dialog may have opened.
	err = k.look(ctx)
	if err == nil {
		err = k.mayEnter()
	}
	if err != nil {
		return false, fmt.Errorf("the text was typed, and Enter was not pressed. %w", err)
	}
	return k.pressEnter(ctx)
}

// Submit presses Enter on what Type typed, and returns that text. gone is as for Run.
func (k *Keyboard) Submit(ctx context.Context) (text string, gone bool, err error) {
	if err := k.maySubmit(); err != nil {
		return "", false, err
	}
	gone, err = k.pressEnter(ctx)
	return k.last.Text, gone, err
}

func (k *Keyboard) pressEnter(ctx context.Context) (gone bool, err error) {
	return k.enter(ctx, func() error { return k.client.Type(ctx, k.pane, "\r") })
}

// enter calls send, which ends in Enter, and waits for the last text to leave the line.
func (k *Keyboard) enter(ctx context.Context, send func() error) (gone bool, err error) {
	typed, before := k.last, k.Line.Kind
	if err := k.remember(lastTyped{Text: typed.Text, Shown: typed.Shown, Entered: true}); err != nil {
		return false, err
	}
	if err := send(); err != nil {
		return false, err
	}
	// A shell's prompt gives way to output, but an agent without its box is half drawn.
	k.Line, gone = k.awaitDrawing(ctx, func(l screen.Line) bool {
		return l.Unsent == "" && (l.Kind != screen.Unknown || before != screen.Claude)
	})
	if gone || k.Line.Kind != screen.Claude || !k.showsOurs() {
		// Where no input line was known, a changed screen may be only the echo of the text.
		return gone && before != screen.Unknown, nil
	}
	if err := k.remember(typed); err != nil {
		return false, err
	}
	return false, sdk.Errorf(CodeNotSubmitted,
		"Enter was pressed, and the text is still in the input line of %s. Try again with herdr_pane_submit.", k.target)
}

// awaitDrawing waits for the screen to change, to a line that is as expected, and
// reports whether it did. Otherwise the next sender could still find the line
// empty. The keys have been sent, so a failure to read is not one of the call.
func (k *Keyboard) awaitDrawing(ctx context.Context, expected func(screen.Line) bool) (line screen.Line, ok bool) {
	for deadline := time.Now().Add(drawTime); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		drawn, err := k.client.Screen(ctx, k.pane)
		if err != nil {
			break
		}
		line = screen.Read(drawn)
		if drawn != k.drawn && expected(line) {
			return line, true
		}
	}
	return line, false
}
