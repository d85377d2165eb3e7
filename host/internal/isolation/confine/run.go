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

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// innerStage, as the first argument, is how the Landlock backend starts lds again.
const innerStage = "landlock"

// refused is the exit status when nothing was run.
const refused = 125

// maxPlans bounds the tries at starting one run.
const maxPlans = 5

// A request is what a plugin adds to the wrapper. plugin.proto has the syntax.
type request struct {
	name             string
	env, write, argv []string
}

// Main runs `lds confine ARGS...`, and returns its exit status.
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
	if err := withholdFiles(); err != nil {
		return 0, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	var req request
	flags := pflag.NewFlagSet(Command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&req.name, "name", "", "")
	flags.StringArrayVar(&req.env, "env", nil, "")
	flags.StringArrayVar(&req.write, "write", nil, "")
	if err := flags.Parse(args); err != nil || flags.ArgsLenAtDash() != 1 || flags.NArg() < 2 {
		return 0, errors.New(
			"`lds confine` is for plugins, which get its arguments in the session's wrapper; start lds with --isolate",
		)
	}
	req.argv = flags.Args()[1:]
	iso, session, err := parseSpec(flags.Arg(0))
	if err != nil {
		return 0, fmt.Errorf("the wrapper's first argument is damaged: %w", err)
	}
	status, err := iso.run(ctx, session, req)
	if err != nil {
		err = fmt.Errorf(
			"%s was not run, as it cannot be confined (%w). The user can fix that, or set another backend under [isolation] in %s; `lds doctor` checks it",
			req.argv[0],
			err,
			session.ConfigPath,
		)
	}
	return status, err
}

func (iso *Isolation) run(ctx context.Context, s *sdk.Session, req request) (int, error) {
	b, err := iso.backend()
	if err != nil {
		return 0, err
	}
	status, err := iso.execute(ctx, b, s, req)
	if err != nil {
		return 0, err
	}
	if ctx.Err() == nil && slices.Contains(b.doubt, status) {
		if err := b.probe(iso); err != nil {
			return 0, err
		}
	}
	if status != 0 {
		table := "[isolation]"
		if req.name != "" {
			table += fmt.Sprintf(" or [isolation.for.%q]", req.name)
		}
		fmt.Fprintf(
			os.Stderr,
			"lds: this ran confined by %s. If that is why it failed, the user can grant more with read, write, env or network under %s in %s\n",
			b.name,
			table,
			s.ConfigPath,
		)
	}
	return status, nil
}

// execute runs the code at most once. A backend cannot mount over a path that
// has just gone, such as another program's socket, so then it gets a new plan.
func (iso *Isolation) execute(ctx context.Context, b backend, s *sdk.Session, req request) (int, error) {
	for plans := 1; ; plans++ {
		p, found, err := iso.plan(ctx, s, req)
		if err != nil {
			return 0, err
		}
		child, err := b.start(iso, p)
		if err != nil {
			return 0, err
		}
		status := child.wait(ctx)
		for _, remark := range found.sweep() {
			fmt.Fprintln(os.Stderr, "lds:", remark)
		}
		if !child.neverRan || plans == maxPlans || !p.outdated() {
			return status, nil
		}
		fmt.Fprintln(os.Stderr, "lds: a path went away before the code had started; trying again")
	}
}

func (iso *Isolation) plan(ctx context.Context, s *sdk.Session, req request) (*plan, *survey, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	p := &plan{argv: req.argv, dir: roots.Real(dir)}
	top, err := workspace(s, p.dir)
	if err != nil {
		return nil, nil, err
	}
	grant := iso.plus(iso.For[req.name])
	system := make(chan ruleSet, 1)
	go func() { system <- systemRules(s, top, grant.Network) }() // while the survey waits for git
	found, err := newSurvey(ctx, s, top)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range req.write {
		grant.Write = append(grant.Write, roots.Abs(p.dir, path))
	}
	for _, entry := range req.env {
		if strings.Contains(entry, "=") {
			p.set = append(p.set, entry)
		} else {
			grant.Env = append(grant.Env, entry)
		}
	}
	p.rules, p.network = (<-system).complete(s, found, grant), grant.Network
	p.env = inherited(append(strings.Fields(harmless), grant.Env...))
	return p, found, nil
}
