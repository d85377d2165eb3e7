package keyboard

import (
	"strings"
	"unicode"

	"github.com/lds/lds/plugins/herdr/internal/screen"
	"github.com/lds/lds/sdk"
)

// The codes of refusals.
const (
	CodeUnsent          = "unsent_operator_text"
	CodeNotReady        = "pane_not_ready"
	CodeShellNotAllowed = "shell_not_allowed"
	CodeNothingToSubmit = "nothing_to_submit"
)

// CodeNotSubmitted is the error code for text that is still in an agent's input box after Enter.
const CodeNotSubmitted = "not_submitted"

// CheckText refuses text that is blank, or that would act as keys.
func CheckText(text string) error {
	if strings.TrimSpace(text) == "" {
		return sdk.Errorf(sdk.CodeInvalidArgument, "there is nothing to type")
	}
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return sdk.Errorf(sdk.CodeInvalidArgument,
				"the text holds %q, which a pane would take as a key; send one line, without tabs or control characters",
				r)
		}
	}
	return nil
}

func (k *Keyboard) mayType(text string) error {
	if err := k.ready(text); err != nil || k.Line.Unsent == "" {
		return err
	}
	if k.holdsOurs() {
		return k.refuse(CodeUnsent, "already holds text that lds typed. Send it with herdr_pane_submit.")
	}
	return k.refuse(CodeUnsent,
		"already holds un-sent text. Not typing over it; ask the operator to send or clear the line.")
}

func (k *Keyboard) maySubmit() error {
	switch err := k.ready(k.last.Text); {
	case err != nil:
		return err
	case k.Line.Kind == screen.Unknown:
		return k.refuse(CodeNotReady, "cannot be found, so what Enter would send is not known.")
	case k.Line.Unsent == "":
		return k.refuse(CodeNothingToSubmit, "is empty. Type with herdr_agent_send first.")
	case !k.holdsOurs():
		return k.refuse(CodeUnsent, "holds something other than what lds typed. Ask the operator to send or clear the line.")
	}
	return nil
}

// mayEnter judges the line again between the text and its Enter. A box may
// show only a part of long text.
func (k *Keyboard) mayEnter() error {
	if err := k.ready(k.last.Text); err != nil || k.Line.Unsent == "" || k.showsOurs() {
		return err
	}
	return k.refuse(CodeUnsent, "holds something other than what lds typed. Ask the operator to send or clear the line.")
}

// showsOurs reports whether the line shows all or a part of what lds last typed, and nothing else.
func (k *Keyboard) showsOurs() bool {
	squash := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return k.Line.Unsent != "" && (k.Line.Holds(k.last.Text) || k.Line.Unsent == k.last.Shown ||
		strings.Contains(squash(k.last.Text), squash(k.Line.Unsent)))
}

// ready refuses a pane that must not get text, whatever its line holds.
func (k *Keyboard) ready(text string) error {
	invisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	switch kind := k.Line.Kind; {
	case k.pane.Status == "blocked":
		return k.refuse(CodeNotReady, "belongs to an agent that Herdr calls blocked. Its question is for the operator.")
	case kind == screen.Dialog:
		return k.refuse(CodeNotReady, "has given way to a question, which a key could answer. That is for the operator.")
	case !k.allowShell && (k.pane.Agent == "" || kind != screen.Claude):
		return k.refuse(CodeShellNotAllowed, "is not an agent's, and [herdr] allow_shell is off.")
	case !k.allowShell && strings.HasPrefix(strings.TrimLeftFunc(text, invisible), "!"):
		return k.refuse(CodeShellNotAllowed, "would run text that starts with ! in a shell, and [herdr] allow_shell is off.")
	case k.last.Entered && k.Line.Holds(k.last.Text):
		return k.refuse(CodeNotReady,
			"still shows the last command, which may be running. Try again when herdr_agent_read shows a new prompt.")
	}
	return nil
}

func (k *Keyboard) holdsOurs() bool {
	return !k.last.Entered && (k.Line.Holds(k.last.Text) || k.Line.Collapsed() && k.Line.Unsent == k.last.Shown)
}

// refuse returns an error whose message goes on from "the input line in TARGET".
func (k *Keyboard) refuse(code, reason string) error {
	return sdk.Errorf(code, "Refused: the input line in %s %s", k.target, reason).WithDetails(struct {
		Target string      `json:"target"`
		Unsent string      `json:"unsent_text,omitempty"`
		Kind   screen.Kind `json:"pane_kind"`
	}{k.target, k.Line.Unsent, k.Line.Kind})
}
