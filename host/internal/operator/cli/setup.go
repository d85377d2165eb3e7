package cli

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/operator/clients"
	"github.com/lds/lds/host/internal/operator/setup"
	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/sdk"
)

// A setupRun is one run of `lds setup`.
type setupRun struct {
	*app
	cmd             *cobra.Command
	answers         *bufio.Reader
	name            string
	yes, user, undo bool
}

func (a *app) setupCommand() *cobra.Command {
	r := &setupRun{app: a}
	cmd := &cobra.Command{
		Use:   "setup [CLIENT]",
		Short: "Give an MCP client lds in place of its own shell and file tools",
		Long: "Give an MCP client lds in place of its own shell and file tools, in this project. It shows\n" +
			"what it will change, and asks. lds is launched with --profile code --isolate, and with the\n" +
			"global flags that you give here. With no CLIENT it offers those that are installed. They are:\n\n  " +
			strings.Join(clients.Names(), ", "),
		Example:   "  lds setup claude-code\n  lds setup codex --user --hosts registries --yes\n  lds setup codex --undo",
		ValidArgs: clients.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.cmd = cmd
			r.answers = bufio.NewReader(cmd.InOrStdin())
			return r.run(args)
		},
	}
	cmd.Flags().StringVar(&r.name, "name", "lds", "the server's `name` in the client")
	cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "make the changes without asking")
	cmd.Flags().BoolVar(&r.user, "user", false, "apply to all your projects, not only to this one")
	cmd.Flags().BoolVar(&r.undo, "undo", false, "take back what an earlier setup added")
	return cmd
}

func (r *setupRun) run(args []string) error {
	targets, err := r.targets(args)
	if err != nil {
		return err
	}
	if r.undo {
		for _, target := range targets {
			err = errors.Join(err, r.takeBack(target))
		}
		return err
	}
	server, err := r.chooseServer()
	if err != nil {
		return err
	}
	for _, target := range targets {
		err = errors.Join(err, r.setUp(target, server))
	}
	return err
}

// targets returns the client that args name, or else those that are worth offering.
func (r *setupRun) targets(args []string) (targets []setup.Target, err error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	root, err := r.projectRoot(dirs)
	if err != nil {
		return nil, err
	}
	userOnly := func(c clients.Client) error {
		if r.user || c.UserOnly == "" {
			return nil
		}
		return fmt.Errorf("%s cannot be set up for one project, as %s; `lds setup %s --user` applies to all of them",
			c.Title, c.UserOnly, c.Name)
	}
	if len(args) > 0 {
		client, err := clients.Find(args)
		return []setup.Target{{Client: client, Root: root, StateDir: dirs.State}}, errors.Join(err, userOnly(client))
	}
	for _, client := range clients.All() {
		target := setup.Target{Client: client, Root: root, StateDir: dirs.State}
		switch {
		case r.undo && !target.IsSetUp(), !r.undo && !client.Installed():
		case userOnly(client) != nil:
			r.say(userOnly(client).Error() + ".")
		default:
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("no client was found for this; name one of: %s", strings.Join(clients.Names(), ", "))
	}
	return targets, nil
}

// projectRoot returns the project that the setup is for, or "" with --user.
func (r *setupRun) projectRoot(dirs config.Dirs) (string, error) {
	if r.user {
		return "", nil
	}
	var flags config.Flags
	if !clients.HasVariable(r.flags.Root) {
		flags.Root = r.flags.Root
	}
	c, err := config.Load(dirs, flags)
	if err != nil {
		return "", err
	}
	if c.LaunchRoot == "" {
		return "", errors.New("this folder is in no project; run this in one, or give --user for all your projects")
	}
	return c.LaunchRoot, nil
}

// chooseServer adds the flags that setup stands for to those that the user gave.
func (r *setupRun) chooseServer() (serverPreview, error) {
	flags := r.cmd.InheritedFlags()
	for name, value := range map[string]string{"profile": string(sdk.ProfileCode), "isolate": "true"} {
		if !flags.Changed(name) {
			_ = flags.Set(name, value) // both values are valid
		}
	}
	server, err := r.previewServer(r.cmd, r.name)
	if err != nil {
		return server, err
	}
	r.say(server.missingPrograms)
	const unchanged = "so nothing was changed, and the client keeps its own shell"
	settings, policy := server.config.Settings, server.config.Policy
	isNarrowed := policy.ReadOnly || len(policy.Plugins)+len(policy.Tools)+len(policy.ExcludeTools) > 0
	if settings.GetIsolation() != "" {
		for _, limitation := range server.limitations {
			r.say("On this machine, " + limitation + ".")
		}
	}
	switch {
	case settings.GetIsolation() != "" && server.unconfinable != nil && !policy.ReadOnly:
		return server, fmt.Errorf("lds cannot confine commands here, %s: %w", unchanged, server.unconfinable)
	case !settings.GetAnyCommand():
		r.say("In strict mode the agent has no shell, only the typed tools and your tests.")
	case !server.hasShell && isNarrowed:
		r.say("Your flags or your config leave the shell out, so the agent will have no shell.")
	case !server.hasShell:
		return server, fmt.Errorf("lds has no shell to offer, %s; `lds doctor` shows whether the plugin for that is "+
			"missing or has a fault", unchanged)
	case settings.GetIsolation() == "":
		r.say("Isolation is off, so the agent's commands will have all your rights.")
	case len(server.config.Hosts) > 0 || flags.Changed("hosts"):
	case r.yes:
		r.say("Confined commands will have no network. --hosts registries would let them install packages.")
	case r.ask("Confined commands have no network. Let them reach your package registries, so that installs work?\n" +
		"An allowed host is also a way for data to leave."):
		_ = flags.Set("hosts", "registries") // the value is valid
		server.entry.Args = givenFlags(r.cmd)
	}
	return server, nil
}

func (r *setupRun) setUp(target setup.Target, server serverPreview) error {
	client := target.Client
	denials := client.Denials(clients.ScopeOf(target.Root))
	entry, kept := server.entry.Restricted(target.EarlierArgs(), denials)
	plan, err := target.PlanSetup(r.cmd.Context(), entry)
	if err != nil {
		return err
	}
	plan.Notes = append(plan.Notes, denials.Notes(client)...)
	if len(kept) > 0 {
		plan.Notes = append(plan.Notes, "The earlier entry's restrictions stay: "+shellquote.Arguments(kept)+
			". To lift them, take the setup back with --undo first.")
	}
	plan.Notes = append(plan.Notes, client.ToolWarning(len(server.entry.Tools)), client.SetupAdvice)
	undo := "lds setup " + client.Name + " --undo"
	if r.user {
		undo += " --user"
	}
	return r.carryOut(plan, "Set "+client.Title+" up in this way?",
		fmt.Sprintf("%s is set up. `%s` takes that back.", client.Title, undo))
}

func (r *setupRun) takeBack(target setup.Target) error {
	if !target.IsSetUp() {
		where := "in this project; --user takes back a setup for all your projects"
		if r.user {
			where = "with --user"
		}
		r.say(fmt.Sprintf("There is nothing to take back: %s was not set up %s.", target.Client.Title, where),
			shellStillOff(target))
		return nil
	}
	plan, err := target.PlanUndo()
	if err != nil {
		return err
	}
	err = r.carryOut(plan, "Take the setup of "+target.Client.Title+" back in this way?",
		"The setup of "+target.Client.Title+" is taken back.")
	if err == nil {
		r.say(shellStillOff(target))
	}
	return err
}

// shellStillOff names a file that turns the client's shell off though the target is not set up, or returns "".
func shellStillOff(target setup.Target) string {
	path := target.Client.Status(clients.ScopeOf(target.Root)).ShellOffIn
	if path == "" {
		return ""
	}
	return fmt.Sprintf("Its own shell is still off, by a setting in %s that this setup did not make.", path)
}

// carryOut shows a plan, asks, and applies it.
func (r *setupRun) carryOut(plan *setup.Plan, question, success string) error {
	for _, f := range plan.Files {
		r.say(f.Diff())
	}
	r.say(plan.Notes...)
	if len(plan.Files) == 0 {
		r.say("No file needs to change.")
	} else if !r.yes && !r.ask(question) {
		return errors.New("nothing was changed; answer y, or give --yes")
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	r.say(success)
	return nil
}

func (r *setupRun) say(lines ...string) {
	for _, line := range lines {
		printLines(r.cmd.OutOrStdout(), terminal.Text(strings.ReplaceAll(line, "\r\n", "\n")))
	}
}

// ask takes the end of the input, and anything but a yes, for a no.
func (r *setupRun) ask(question string) bool {
	fmt.Fprint(r.cmd.OutOrStdout(), question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := r.answers.ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return slices.Contains([]string{"y", "yes"}, word)
	case <-r.cmd.Context().Done():
		return false
	}
}
