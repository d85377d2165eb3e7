package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A request is what a plugin adds to the wrapper. plugin.proto has the syntax.
type request struct {
	name             string
	env, write, argv []string
	// read, binds and readOnlyBinds are what the plugin lends to the code, and path goes first on its PATH.
	read, binds, readOnlyBinds, path []string
	publish                          int
	apart, terminal                  bool
	// newGitIsReplaced means that a .git which the code makes does not stay, so the sweep need not report it.
	newGitIsReplaced bool
	// linger is the file in which to tell that the command has left something running.
	linger string
	// gateways are folders in which plugins serve sockets for the code.
	gateways []string
}

// withCode puts the error's code in front of its message.
func withCode(err error) error {
	if isNotFound(err) {
		return fmt.Errorf("%s: %w", sdk.CodeProgramNotFound, err)
	}
	return fmt.Errorf("%s: %w", sdk.CodeIsolationUnavailable, err)
}

func isNotFound(err error) bool {
	failure, ok := errors.AsType[*sdk.Error](err)
	return ok && failure.Code == sdk.CodeProgramNotFound
}

// wrap does one job of the wrapper's, and returns its exit status.
func (k *kept) wrap(ctx context.Context, args []string) (_ int, err error) {
	defer func() {
		if err != nil {
			err = withCode(err)
		}
	}()
	w, err := parseArguments(args)
	if err != nil {
		return 0, err
	}
	w.kept = k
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
	if err != nil && !isNotFound(err) {
		return 0, fmt.Errorf("%s was not run, as it cannot be confined (%w). The user can fix that, or set another "+
			"backend under [isolation] in %s; `lds doctor` checks it", append(w.argv, "it")[0], err, w.session.ConfigPath)
	}
	return status, err
}

func parseArguments(args []string) (*wrapper, error) {
	var req request
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&req.name, "name", "", "")
	flags.StringArrayVar(&req.env, "env", nil, "")
	flags.StringArrayVar(&req.write, "write", nil, "")
	flags.StringArrayVar(&req.read, "read", nil, "")
	flags.StringArrayVar(&req.binds, "bind", nil, "")
	flags.StringArrayVar(&req.readOnlyBinds, "ro-bind", nil, "")
	flags.StringArrayVar(&req.path, "path", nil, "")
	flags.IntVar(&req.publish, "publish", 0, "")
	flags.BoolVar(&req.apart, "apart", false, "")
	flags.BoolVar(&req.terminal, "terminal", false, "")
	flags.BoolVar(&req.newGitIsReplaced, "new-git-is-replaced", false, "")
	flags.StringArrayVar(&req.gateways, "gateway", nil, "")
	flags.StringVar(&req.linger, "linger", "", "")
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

func (w *wrapper) grant() Grant {
	return w.Isolation.plus(w.Isolation.For[w.name]).plus(answeredGrant(w.session))
}

// plan surveys the workspace and plans the run. When the run has ended, close the plan's home and call sweep.
// Later attempts do without what may have kept the earlier ones from starting.
func (w *wrapper) plan(ctx context.Context, attempt int) (p *plan, sweep sweeper, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	p = &plan{argv: w.argv, dir: roots.Real(dir), keeper: w.Keeper, terminal: w.terminal, kept: &w.kept.keptSandbox}
	p.hasHosts = len(w.allowedHosts()) > 0
	p.ownProcesses = attempt > maxPlans*2/3 // the keeper may not see a disk that was mounted after it began
	if p.top, err = workspace(w.session, p.dir); err != nil {
		return nil, nil, err
	}
	p.hasClient = roots.Within(p.top, w.session.LaunchRoot)
	w.user = home.CurrentUser(p.top)
	if w.Trial != nil && w.Trial.Home != "" {
		w.user = home.User{Home: w.Trial.Home}
	}
	var set ruleSet
	var sockets []string
	var looking sync.WaitGroup
	looking.Go(func() { set, sockets = w.systemRules(p.top), listeningSockets() }) // while the keeper surveys
	found, sweep, err := w.survey(ctx, p.top)
	looking.Wait()
	if err != nil {
		return nil, nil, err
	}
	grant := w.grant()
	grant.Read, p.firstOnPath = slices.Concat(grant.Read, w.read), w.path
	for _, path := range w.write {
		grant.Write = append(grant.Write, roots.Abs(p.dir, path))
	}
	for _, entry := range w.env {
		if strings.Contains(entry, "=") {
			p.asked = append(p.asked, entry)
		} else {
			grant.Env = append(grant.Env, entry)
		}
	}
	p.network, p.env, p.worktrees = grant.Network, inherited(append(grant.Env, trustVariables...)), found.Worktrees

	set.addProject(found, grant)
	set.showNeighbours(w.session)
	set.guardOwnFiles(w.session)
	set.hideSockets(sockets, attempt > maxPlans/3)
	set.add(rule{access: read}, w.gateways...)
	p.gateways = w.gateways
	if err := w.addHome(set, p); err != nil {
		_, _ = sweep()
		return nil, nil, err
	}
	if err := w.addBinds(set, p); err != nil {
		p.home.Close()
		_, _ = sweep()
		return nil, nil, err
	}
	p.rules = set.sorted()
	return p, sweep, nil
}

// survey asks the keeper, which has listed the workspace before, or else lists it here.
func (w *wrapper) survey(ctx context.Context, top string) (survey.Found, sweeper, error) {
	if top == "" {
		return survey.Found{}, func() ([]survey.Finding, error) { return nil, nil }, nil
	}
	if w.Keeper != nil && w.Trial == nil {
		if found, sweep, err := w.Keeper.Survey(w.Session, top); err == nil {
			return found, sweep, nil
		}
	}
	taken, err := survey.NewTree(top).Take(ctx, w.session)
	if err != nil {
		return survey.Found{}, nil, err
	}
	return taken.Found, func() ([]survey.Finding, error) { return taken.Sweep(), nil }, nil
}
