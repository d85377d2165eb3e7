//go:build !linux

package git

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
)

// runningGits maps the id of each git process to its working directory.
func runningGits(ctx context.Context) (map[int]string, error) {
	out, err := exec.CommandContext(ctx, "lsof", "-w", "-a", "-c", "git", "-d", "cwd", "-Fpn").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 && len(exit.Stderr) == 0 {
		err = nil // how lsof says that it found nothing
	}
	found := map[int]string{}
	var pid int
	for _, line := range split(string(out), "\n") {
		if number, ok := strings.CutPrefix(line, "p"); ok {
			pid, _ = strconv.Atoi(number)
		} else if dir, ok := strings.CutPrefix(line, "n"); ok {
			found[pid] = dir
		}
	}
	return found, err
}
