package run

import (
	"context"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// Git runs a git command that only reads, in dir, and returns at most
// maxOutput bytes of what it printed.
func Git(ctx context.Context, s *sdk.Session, dir string, maxOutput int, args ...string) (string, error) {
	namesRepository := func(name string) bool {
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	}
	argv := append([]string{"git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false"}, args...)
	result, err := proc.Run(ctx, s, proc.Cmd{Argv: argv, Dir: dir, Env: proc.Environ(namesRepository), MaxOutput: maxOutput})
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", sdk.Errorf(sdk.CodeIO, "git failed: %s", strings.TrimSpace(result.Stderr))
	}
	return result.Stdout, nil
}
