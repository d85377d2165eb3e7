package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// These first arguments are how a backend starts this program again: to enter
// Landlock, and to become the code inside Seatbelt.
const (
	innerStage  = "landlock"
	becomeStage = "become"
)

// refused is the exit status when nothing was run.
const refused = 125

// maxPlans bounds the tries at starting one run.
const maxPlans = 5

// A request is what a plugin adds to the wrapper. plugin.proto has the syntax.
type request struct {
	name             string
	env, write, argv []string
	publish          int
	apart            bool
}

// Main runs the wrapper or the keeper, and returns its exit status.
func Main(args []string) int {
	status, err := run(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "\n%s: %s\n", sdk.CodeIsolationUnavailable, strings.Join(strings.Fields(err.Error()), " "))
		return refused
	}
	return status
}

func run(args []string) (int, error) {
	if len(args) > 0 && args[0] == innerStage {
		return enterLandlock(args[1:])
	}
	if len(args) > 1 && args[0] == becomeStage {
		return become(args[1:]), nil
	}
	if err := withholdFiles(); err != nil {
		return 0, err
	}
	if len(args) > 1 && args[0] == keeper.Command {
		return 0, keeper.Main(args[1], slices.Contains(args[2:], keeper.OwnNetworkFlag))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the wrapper must sweep, even if nobody reads
	w, err := parseArguments(args)
	if err != nil {
		return 0, err
	}
	b, err := w.Isolation.backend()
	if err == nil && w.publish != 0 {
		if err := w.publishPort(ctx, b); err != nil {
			return 0, fmt.Errorf("port %d cannot be published: %w", w.publish, err)
		}
		return 0, nil
	}
	status := 0
	if err == nil {
		status, err = w.run(ctx, b)
	}
	if err != nil {
		return 0, fmt.Errorf("%s was not run, as it cannot be confined (%w). The user can fix that, or set another "+
			"backend under [isolation] in %s; `lds doctor` checks it", append(w.argv, "it")[0], err, w.session.ConfigPath)
	}
	return status, nil
}

func parseArguments(args []string) (*wrapper, error) {
	var req request
	flags := pflag.NewFlagSet(Command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&req.name, "name", "", "")
	flags.StringArrayVar(&req.env, "env", nil, "")
	flags.StringArrayVar(&req.write, "write", nil, "")
	flags.IntVar(&req.publish, "publish", 0, "")
	flags.BoolVar(&req.apart, "apart", false, "")
	err := flags.Parse(args)
	runs, publishes := flags.ArgsLenAtDash() == 1 && flags.NArg() > 1, req.publish > 0 && flags.NArg() == 1
	if err != nil || !runs && !publishes {
		return nil, errors.New("this command is for plugins, which get its arguments in the session's wrapper")
	}
	w, err := parseSpec(flags.Arg(0))
	if err != nil {
		return nil, fmt.Errorf("the wrapper's first argument is damaged: %w", err)
	}
	req.argv, req.env = flags.Args()[1:], append(req.env, takeDeferredVariables()...)
	w.request, w.registryEnv = req, readRegistryEnv(w.Keeper)
	return w, nil
}

func (w *wrapper) grant() Grant { return w.Isolation.plus(w.Isolation.For[w.name]) }

// run runs the code at most once. A backend cannot mount over a path that has
// just gone, such as another program's socket, so then it gets a new plan.
func (w *wrapper) run(ctx context.Context, b backend) (int, error) {
	if w.apart {
		stop, err := w.useOwnKeeper(b)
		if err != nil {
			return 0, err
		}
		defer stop()
	}
	for plans := 1; ; plans++ {
		p, sweep, err := w.plan(ctx)
		if err != nil {
			return 0, err
		}
		if b.opensProject && p.holdsGit() {
			sweep()
			return 0, w.Isolation.cannotGuardGit()
		}
		ended, err := w.execute(ctx, b, p)
		remarks := sweep()
		if err != nil {
			return 0, err
		}
		again := ended.neverRan && plans < maxPlans && p.outdated()
		if again {
			remarks = append(remarks, "a path went away before the code had started; trying again")
		} else if ctx.Err() == nil {
			if b.mayHaveFailed(ended) {
				if err := b.probe(w.Isolation); err != nil {
					return 0, err
				}
			}
			remarks = append(remarks, w.explain(p, ended)...)
		}
		if len(remarks) > 0 && ended.stderrMidLine {
			fmt.Fprintln(os.Stderr)
		}
		for _, remark := range remarks {
			fmt.Fprintln(os.Stderr, "lds:", remark)
		}
		if !again {
			return ended.status, nil
		}
	}
}

// An outcome is how a run ended.
type outcome struct {
	status int
	// neverRan means that the code surely did not start, and surelyRan that it did.
	neverRan, surelyRan bool
	// output is the head and the tail of what the code printed.
	output        string
	stderrMidLine bool
	visits        []visit
	// noProxy says why the listed hosts were out of reach, if they were.
	noProxy error
}

func (b backend) mayHaveFailed(ended outcome) bool {
	return !ended.surelyRan && slices.Contains(b.doubt, ended.status)
}

func (w *wrapper) execute(ctx context.Context, b backend, p *plan) (ended outcome, err error) {
	log := newHostLog(w.session)
	if len(w.Hosts) > 0 && !p.network {
		stop, err := w.startProxy(b, p, log)
		if err == nil {
			defer stop()
		}
		ended.noProxy = err
	}
	output, err := watchOutput()
	if err != nil {
		return ended, err
	}
	p.stdout, p.stderr = output.stdout.writer, output.stderr.writer
	child, err := b.start(w.Isolation, p)
	if err == nil {
		ended.status = child.wait(ctx)
		ended.neverRan, ended.surelyRan = child.neverRan, child.surelyRan
	}
	ended.output, ended.stderrMidLine = output.finish()
	ended.visits = log.all()
	return ended, err
}

// plan surveys the workspace and plans the run. Call sweep when the run has ended.
func (w *wrapper) plan(ctx context.Context) (p *plan, sweep func() []string, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	p = &plan{argv: w.argv, dir: roots.Real(dir), keeper: w.Keeper}
	if p.top, err = workspace(w.session, p.dir); err != nil {
		return nil, nil, err
	}
	grant := w.grant()
	online := grant.Network || len(w.Hosts) > 0
	system := make(chan ruleSet, 1)
	go func(top string) { system <- systemRules(w.session, top, online) }(p.top) // while the survey waits for git
	found, sweep, err := w.survey(ctx, p.top)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range w.write {
		grant.Write = append(grant.Write, roots.Abs(p.dir, path))
	}
	p.set = cacheVariables(p.top)
	for _, entry := range w.env {
		if strings.Contains(entry, "=") {
			p.set = append(p.set, entry)
		} else {
			grant.Env = append(grant.Env, entry)
		}
	}
	if online {
		grant.Env = append(grant.Env, trustVariables...)
	}
	p.rules, p.network, p.env = (<-system).complete(w.session, found, grant), grant.Network, inherited(grant.Env)
	p.worktrees = found.Worktrees
	return p, sweep, nil
}

// survey asks the keeper, which has listed the workspace before, or else lists it here.
func (w *wrapper) survey(ctx context.Context, top string) (survey.Found, func() []string, error) {
	if top == "" {
		return survey.Found{}, func() []string { return nil }, nil
	}
	if w.Keeper != nil {
		if found, sweep, err := w.Keeper.Survey(w.Session, top); err == nil {
			return found, sweep, nil
		}
	}
	taken, err := survey.NewTree(top).Take(ctx, w.session)
	if err != nil {
		return survey.Found{}, nil, err
	}
	return taken.Found, taken.Sweep, nil
}
