package herdr

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Version returns Herdr's major, minor and patch numbers. It is asked each
// time, since Herdr can be upgraded while lds runs.
func (c *Client) Version(ctx context.Context) (v [3]int, err error) {
	output, err := c.run(ctx, "--version")
	if err != nil {
		return v, err
	}
	if _, err := fmt.Sscanf(output, "herdr %d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
		return v, failure("--version gave no version", output)
	}
	return v, nil
}

// Wait waits until a pane's agent has a status, and returns Herdr's report.
// "done" is idle that the operator has not seen yet, so "idle" includes it.
func (c *Client) Wait(ctx context.Context, p Pane, status string, limit time.Duration) (string, error) {
	version, err := c.Version(ctx)
	if err != nil {
		return "", err
	}
	until := []string{"--until", status}
	switch old := slices.Compare(version[:], []int{0, 7, 5}) < 0; {
	case old && status == "done":
		until = []string{"--status", "idle"}
	case old:
		until = []string{"--status", status}
	case status == "idle":
		until = append(until, "--until", "done")
	}
	args := slices.Concat([]string{"agent", "wait", p.ID}, until,
		[]string{"--timeout", strconv.FormatInt(limit.Milliseconds(), 10)})
	output, err := c.runFor(ctx, limit+5*time.Second, args...)
	return strings.TrimSpace(output), err
}
