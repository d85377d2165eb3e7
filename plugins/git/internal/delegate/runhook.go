package delegate

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// hookOutput bounds, in bytes, what git is given of a hook's output. The run's log has all of it.
const hookOutput = 6 << 10

var runner runs.Runner

// run runs a hook to its end, as code of the agent's.
func (r *relay) run(h hook, c call) (status int, output string, err error) {
	s := *r.session
	s.Effect = sdk.Exec
	if s.Wrapper, err = sdk.Wrapper(r.ctx, r.session); err != nil {
		return 0, "", err
	}
	if s.Isolated && strings.HasSuffix(h.name, "-msg") && len(c.args) > 0 {
		// Such a hook may change the message, which is in .git.
		s.Wrapper = append(slices.Clone(s.Wrapper), "--write="+roots.Abs(c.dir, c.args[0]))
	}
	index := ""
	if s.Isolated {
		// The hook gets a private git folder, whose index stands in for the one that git has given it.
		index, c.variables = r.takeIndex(c)
		if own := InstalledHooks(s.StateDir, s.Owner, r.checkout); len(hooksIn(own)) > 0 {
			s.Wrapper = append(slices.Clone(s.Wrapper), "--ro-bind="+own+"\n"+own)
		}
	}
	job := runs.Job{
		Step: runs.Step{Name: h.name, Dir: c.dir, Command: append([]string{h.name}, c.args...)},
		Cmd: proc.Cmd{
			Argv: slices.Concat(h.argv, c.args), Dir: c.dir, Env: proc.Environ(nil, c.variables...),
			Stdin: bytes.NewReader(c.input), Timeout: s.Timeout, Apart: r.apart,
		},
	}
	record, err := runner.Run(
		r.ctx,
		&s,
		runs.Plan{Kind: runs.Hook, Dir: c.dir, Jobs: []runs.Job{job}, Unrecorded: r.apart, Index: index},
	)
	if err != nil {
		return 0, "", err
	}
	shown := runs.View{Limit: hookOutput, Clean: true}.Show(record.Outputs())
	if status = record.Steps[0].ExitCode; status != 0 || record.State != runs.Finished {
		return 1, runs.JoinLines(shown.Stdout, shown.Stderr, "lds: the "+h.name+" hook failed, in run "+record.ID+"\n"), nil
	}
	return 0, runs.JoinLines(shown.Stdout, shown.Stderr), nil
}

// takeIndex returns the index of a call, and its variables without those that lead to the real git folder.
func (r *relay) takeIndex(c call) (index string, variables []string) {
	checkout := r.checkout
	if found, ok := roots.FindCheckout(roots.Real(c.dir)); ok {
		checkout = found // the hook may be one of a new worktree's
	}
	index = filepath.Join(checkout.GitDir, "index")
	for _, entry := range c.variables {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "GIT_INDEX_FILE":
			index = roots.Abs(c.dir, value)
		case "GIT_DIR", "GIT_WORK_TREE":
		default:
			variables = append(variables, entry)
		}
	}
	return index, variables
}
