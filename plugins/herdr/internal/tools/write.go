package tools

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/lds/lds/plugins/herdr/internal/keyboard"
)

type sendArgs struct {
	targetArg
	Text string `json:"text" max:"20000"`
}

func agentSend(ctx context.Context, c call, args sendArgs) (string, error) {
	if err := keyboard.CheckText(args.Text); err != nil {
		return "", err
	}
	return c.withKeyboard(ctx, args.Target, func(k *keyboard.Keyboard) (string, error) {
		return fmt.Sprintf(
				"✉️ Sent %d chars to %s (no Enter).",
				utf8.RuneCountInString(args.Text),
				args.Target,
			), k.Type(
				ctx,
				args.Text,
			)
	})
}

type runArgs struct {
	targetArg
	Command string `json:"command" max:"20000"`
}

func paneRun(ctx context.Context, c call, args runArgs) (string, error) {
	if err := keyboard.CheckText(args.Command); err != nil {
		return "", err
	}
	return c.withKeyboard(ctx, args.Target, func(k *keyboard.Keyboard) (string, error) {
		return fmt.Sprintf("▶️ Ran in %s: %s", args.Target, args.Command), k.Run(ctx, args.Command)
	})
}

func paneSubmit(ctx context.Context, c call, args targetArg) (string, error) {
	return c.withKeyboard(ctx, args.Target, func(k *keyboard.Keyboard) (string, error) {
		text, err := k.Submit(ctx)
		return fmt.Sprintf("⏎ Submitted in %s: %s", args.Target, text), err
	})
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
	if k.Line.Suggestion != "" {
		result += fmt.Sprintf("\nThe line showed only a dim suggestion: %q", k.Line.Suggestion)
	}
	return result, err
}
