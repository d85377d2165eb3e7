// Package git runs the git commands that the plugin needs.
package git

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

var options = []string{
	"--no-optional-locks",
	"-c", "core.fsmonitor=false",
	"-c", "core.quotePath=false",
	"-c", "diff.autoRefreshIndex=false",
}

// Command returns the Cmd that runs git in dir.
func Command(dir string, args ...string) proc.Cmd {
	return proc.Git(dir, slices.Concat(options, args)...)
}

// Plumbing is Command for those that run no filter or hook, such as rev-parse and
// ls-files. They are kept from fetching, so they need no confinement.
func Plumbing(dir string, args ...string) proc.Cmd {
	cmd := Command(dir, args...)
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1")
	cmd.Unconfined = true
	return cmd
}

// Output runs cmd, and returns at most maxOutput bytes of what it printed.
func Output(ctx context.Context, s *sdk.Session, cmd proc.Cmd, maxOutput int) (string, error) {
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

// IsBare reports whether the checkout's folder is only the home of a bare
// repository, as when a .git file there points to .bare.
func IsBare(ctx context.Context, s *sdk.Session, checkout roots.Checkout) bool {
	if _, err := os.Lstat(checkout.GitDir + "/index"); err == nil && checkout.GitDir == checkout.Path+"/.git" {
		return false
	}
	answer, _ := Output(ctx, s, Plumbing(checkout.Path, "rev-parse", "--is-bare-repository"), 100)
	return strings.TrimSpace(answer) == "true"
}
