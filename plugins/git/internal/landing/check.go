package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/checks"
	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/sdk"
)

const (
	// checkOutput and setupOutput bound, in bytes, what is passed on of a run that failed.
	checkOutput = 20 << 10
	setupOutput = 2 << 10
)

// A Check is one that passed.
type Check struct {
	Tool    checks.Tool `json:"tool"`
	Summary string      `json:"summary"`
}

// failure is the details of a checks_failed error.
type failure struct {
	Check
	// TaskID gives all of the output, through recipe_logs.
	TaskID string   `json:"task_id"`
	Output string   `json:"output"`
	Notes  []string `json:"notes,omitempty"`
}

// PlainText returns the output, and then the notes.
func (f failure) PlainText() string { return f.Output + strings.Join(f.Notes, "\n") }

// setUpForHooks runs setup in a new checkout before any commit is made there,
// since a hook may need what that installs.
func (l *Landing) setUpForHooks(ctx context.Context, c *checkout, source prepare.Source, sha string) error {
	if !c.fresh {
		return nil
	}
	configured, _ := source.Configured(c.Repo) // the work may be the fix for a broken file
	if configured[checks.Setup] == 0 {
		return nil
	}
	if hooked, err := c.HasCommitHooks(ctx); err != nil || !hooked {
		return err
	}
	prepare.Submodules(ctx, c.Repo, source.Repo)
	_, err := l.setUp(ctx, c, sha)
	return err
}

// setUp runs setup in the checkout, which stands at the commit sha. A failure is
// only a note: the checks may pass with what is installed already.
func (l *Landing) setUp(ctx context.Context, c *checkout, sha string) (notes []string, err error) {
	l.progress.say("running setup")
	run, err := checks.Complete(ctx, l.From.Session, checks.Setup, c.Path)
	switch why := checks.WhyUnavailable(err); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case why != "":
		return []string{"setup did not run before the checks: " + why + "."}, nil
	case err != nil:
		notes = []string{"setup failed before the checks: " + err.Error()}
	case !run.Passed():
		notes = []string{"setup failed before the checks: " + run.Summary + "\n" + run.Output(setupOutput)}
	}
	// It may have changed a tracked file, such as a lock file.
	return notes, c.ResetClean(ctx, sha)
}

// check runs the project's checks in the checkout, which stands at outcome.After.
func (l *Landing) check(ctx context.Context, c *checkout, source prepare.Source, outcome *Outcome) error {
	configured, err := source.Configured(c.Repo)
	if err != nil {
		return fmt.Errorf("nothing landed: %w", err)
	}
	if len(configured.Checks()) == 0 {
		outcome.Notes = []string{"No checks ran: " + checks.ConfigName + " has no test or lint command. " +
			"The user can write one with `lds init`."}
		return nil
	}
	// A hook may have left changes that the commit does not have.
	if err := c.ResetClean(ctx, outcome.After); err != nil {
		return err
	}
	outcome.Notes = slices.Concat(c.notes, prepare.Submodules(ctx, c.Repo, source.Repo, l.From.Repo))
	if configured[checks.Setup] > 0 {
		notes, err := l.setUp(ctx, c, outcome.After)
		if err != nil {
			return err
		}
		outcome.Notes = append(outcome.Notes, notes...)
	}
	for _, tool := range configured.Checks() {
		run, err := l.runCheck(ctx, c, tool, configured[tool])
		if err != nil {
			return err
		}
		check := Check{Tool: tool, Summary: run.Summary}
		outcome.Notes = append(outcome.Notes, run.Notes...)
		if !run.Passed() {
			notes := append(outcome.Notes, source.Lacking(c.Repo)...)
			return l.failed(failure{Check: check, TaskID: run.ID, Output: run.Output(checkOutput), Notes: notes})
		}
		outcome.Checks = append(outcome.Checks, check)
	}
	return nil
}

// runCheck runs one check to its end. The project's file has that many commands for it.
func (l *Landing) runCheck(ctx context.Context, c *checkout, tool checks.Tool, commands int) (checks.Run, error) {
	l.progress.say("%s on %s joined with %s", tool, l.Name, l.Into)
	run, err := checks.Complete(ctx, l.From.Session, tool, c.Path)
	switch why := checks.WhyUnavailable(err); {
	case why != "":
		return run, sdk.Errorf(CodeChecksUnavailable,
			"nothing landed: %s has a command for %s, which cannot be run here: %s. "+
				"Ask the user to offer that tool, or whether to merge unchecked with git_merge",
			checks.ConfigName, tool, why)
	case err != nil:
		return run, fmt.Errorf("nothing landed: %s: %w", tool, err)
	case run.Passed() && len(run.Targets) < commands:
		return run, sdk.Errorf(sdk.CodeInvalidConfig,
			"nothing landed: %s ran only %d of its %d commands, so the user must fix %s. %s",
			tool, len(run.Targets), commands, checks.ConfigName, strings.Join(run.Notes, " "))
	}
	return run, nil
}

func (l *Landing) failed(f failure) error {
	return sdk.Errorf(CodeChecksFailed,
		"nothing landed: %s failed on the commits of %s joined with %s (%s). Fix that in your worktree, commit, and "+
			"call git_land again. If it passes there, first bring %[3]s into your branch with git_merge or git_rebase",
		f.Tool, l.Name, l.Into, f.Summary).WithDetails(f)
}
