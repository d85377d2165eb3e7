package run

import (
	"context"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// Git runs a git command that only reads, in dir, and returns at most
// maxOutput bytes of what it printed.
func Git(ctx context.Context, s *sdk.Session, dir string, maxOutput int, args ...string) (string, error) {
	cmd := proc.Git(
		dir,
		append(
			[]string{
				"--no-optional-locks",
				"-c",
				"core.fsmonitor=false",
				"-c",
				"core.quotePath=false",
				"-c",
				"diff.autoRefreshIndex=false",
			},
			args...)...)
	cmd.MaxOutput = maxOutput
	result, err := proc.Run(ctx, s, cmd)
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", sdk.Errorf(sdk.CodeIO, "git failed: %s", strings.TrimSpace(result.Stderr))
	}
	return result.Stdout, nil
}
