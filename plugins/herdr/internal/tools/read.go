package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

func agentList(ctx context.Context, c call, _ struct{}) (string, error) {
	agents, err := c.Agents(ctx)
	lines := []string{fmt.Sprintf("Herdr agents (%d):", len(agents)), ""}
	for _, a := range agents {
		about := fmt.Sprintf("%s %s (%s)", cmp.Or(a.Agent, "-"), a.Title, a.Dir)
		if a.Name != "" {
			about += " name: " + a.Name
		}
		lines = append(lines, fmt.Sprintf("%-8s %-8s %s", a.ID, a.Status, strings.Join(strings.Fields(about), " ")))
	}
	return strings.TrimSpace(strings.Join(lines, "\n")), err
}

type readArgs struct {
	targetArg
	Source string `json:"source" enum:"visible,recent,recent-unwrapped" default:"recent" desc:"The screen, or with its scrollback"`
	Lines  int    `json:"lines" min:"1" max:"2000" default:"120" desc:"How many, from the end"`
}

func agentRead(ctx context.Context, c call, args readArgs) (string, error) {
	const herdrsCap = 1000
	pane, err := c.Find(ctx, args.Target)
	if err != nil {
		return "", err
	}
	text, err := c.Read(ctx, pane, args.Source, args.Lines)
	if args.Lines > herdrsCap && strings.Count(text, "\n") >= herdrsCap-1 {
		text = fmt.Sprintf("[Herdr gives only the last %d lines.]\n%s", herdrsCap, text)
	}
	return text, err
}

type waitArgs struct {
	targetArg
	Status  string `json:"status" enum:"idle,working,blocked,done,unknown" desc:"The status to wait for"`
	Timeout int    `json:"timeout_ms" min:"1000" max:"600000" default:"30000" desc:"The longest wait"`
}

func wait(ctx context.Context, c call, args waitArgs) (string, error) {
	pane, err := c.Find(ctx, args.Target)
	if err != nil {
		return "", err
	}
	report, err := c.Wait(ctx, pane, args.Status, time.Duration(args.Timeout)*time.Millisecond)
	return fmt.Sprintf("⏱️ %s reached status %q.\n%s", args.Target, args.Status, report), err
}
