package tools

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/lds/lds/plugins/herdr/internal/keyboard"
)

type sendArgs struct {
	targetArg
	Text string `json:"text" max:"20000" desc:"One line"`
}

func agentSend(ctx context.Context, c call, args sendArgs) (string, error) {
	if err := keyboard.CheckText(args.Text); err != nil {
		return "", err
	}
	return c.withKeyboard(ctx, args.Target, func(k *keyboard.Keyboard) (string, error) {
		err := k.Type(ctx, args.Text)
		return fmt.Sprintf("✉️ Sent %d chars to %s (no Enter).", utf8.RuneCountInString(args.Text), args.Target), err
	})
}

type runArgs struct {
	targetArg
	Command string `json:"command" max:"20000" desc:"One line"`
}

func paneRun(ctx context.Context, c call, args runArgs) (string, error) {
	if err := keyboard.CheckText(args.Command); err != nil {
		return "", err
	}
	return c.withKeyboard(ctx, args.Target, func(k *keyboard.Keyboard) (string, error) {
		gone, err := k.Run(ctx, args.Command)
		return entered("▶️ Ran", args.Target, args.Command, gone), err
	})
}

func paneSubmit(ctx context.Context, c call, args targetArg) (string, error) {
	return c.withKeyboard(ctx, args.Target, func(k *keyboard.Keyboard) (string, error) {
		text, gone, err := k.Submit(ctx)
		return entered("⏎ Submitted", args.Target, text, gone), err
	})
}

// entered reports a line that was followed by Enter. It uses verb only if the line was seen to go.
func entered(verb, target, text string, gone bool) string {
	if gone {
		return fmt.Sprintf("%s in %s: %s", verb, target, text)
	}
	return fmt.Sprintf("⏎ Pressed Enter in %s: %s\nThe pane does not show that the line was taken. "+
		"It may be running silently; check with herdr_agent_read.", target, text)
}

func (c call) withKeyboard(
	ctx context.Context,
	target string,
	use func(*keyboard.Keyboard) (string, error),
) (string, error) {
	k, err := keyboard.Take(ctx, c.session, c.Client, target, allowShell(c.session.Settings))
	if err != nil {
		return "", err
	}
	defer k.Release()
	result, err := use(k)
	if k.Suggestion != "" {
		result += fmt.Sprintf("\nThe line showed only a dim suggestion: %q", k.Suggestion)
	}
	return result, err
}
