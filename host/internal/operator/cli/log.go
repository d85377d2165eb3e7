package cli

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/overview"
)

type logOptions struct {
	agent, session, tool string
	effects              []string
	last                 int
	all, follow, asJSON  bool

	project overview.Project
}

func (a *app) logCommand() *cobra.Command {
	var o logOptions
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show the calls that agents made, oldest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.project, err = a.project(o.all); err != nil {
				return err
			}
			return o.run(cmd)
		},
	}
	addAllFlag(cmd, &o.all)
	f := cmd.Flags()
	f.StringVar(&o.agent, "agent", "", "only the agent with this `name`, or start of one")
	f.StringVar(&o.session, "session", "", "only the session or agent with this `id`, or start of one")
	f.StringVar(&o.tool, "tool", "*", "only the tools that match this `glob`")
	f.StringSliceVar(&o.effects, "effect", nil, "only these `effects`: read, write, exec")
	f.IntVarP(&o.last, "last", "n", 100, "how many past calls; 0 for all")
	f.BoolVarP(&o.follow, "follow", "f", false, "go on showing calls as they end")
	f.BoolVar(&o.asJSON, "json", false, "print each call as a line of JSON, with its session and root")
	return cmd
}

func (o logOptions) run(cmd *cobra.Command) error {
	if _, err := path.Match(o.tool, ""); err != nil {
		return fmt.Errorf("--tool %q is not a valid glob", o.tool)
	}
	if slices.ContainsFunc(o.effects, func(e string) bool { return e != "read" && e != "write" && e != "exec" }) {
		return errors.New("--effect takes read, write and exec")
	}
	log := audit.Open(o.project.StateDir)
	running := log.CollectUnfinished()
	reader := log.NewReader()
	defer reader.Close()
	past, err := reader.Read()
	if !o.follow { // --follow shows those when they end
		past = audit.WithRunning(past, running)
	}
	recorded := len(past)
	past = o.filter(past)
	if len(past) == 0 && err == nil && !o.follow {
		fmt.Fprintln(cmd.ErrOrStderr(), o.whyNoCalls(recorded))
	}
	if o.last > 0 {
		past = past[max(len(past)-o.last, 0):]
	}
	if err := errors.Join(err, o.show(cmd, past)); err != nil || !o.follow {
		return err
	}
	return reader.Follow(cmd.Context(), func(records []audit.Record) error { return o.show(cmd, o.filter(records)) })
}

func (o logOptions) whyNoCalls(recorded int) string {
	switch {
	case recorded == 0:
		return "No calls are recorded."
	case o.project.Root != "":
		return fmt.Sprintf(
			"No call in this project matches, of the %d that are recorded; --all shows every project.",
			recorded,
		)
	}
	return fmt.Sprintf("No call matches, of the %d that are recorded.", recorded)
}

func (o logOptions) filter(records []audit.Record) []audit.Record {
	project := o.project.Name()
	return slices.DeleteFunc(records, func(r audit.Record) bool {
		named, _ := path.Match(o.tool, strings.ReplaceAll(r.Tool, "/", ""))
		inSession := strings.HasPrefix(r.Session, o.session) || strings.HasPrefix(r.Owner, o.session)
		return !named || !inSession || !strings.HasPrefix(r.Owner, o.agent) || !r.InProject(project) ||
			o.effects != nil && !slices.Contains(o.effects, r.Effect)
	})
}

func (o logOptions) show(cmd *cobra.Command, records []audit.Record) error {
	for _, r := range records {
		var err error
		if o.asJSON {
			err = printJSON(cmd.OutOrStdout(), r)
		} else {
			_, err = io.WriteString(cmd.OutOrStdout(), logLines(r))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func logLines(r audit.Record) string {
	var text strings.Builder
	printLine(&text, "%s  %-10s  %-5s  %s  %s  %.0fms  %s",
		r.Time.Local().Format(time.DateTime), r.Owner, r.Effect, r.Tool, r.Outcome(), r.DurationMS, r.Subject())
	for _, refusal := range r.Refused {
		printLine(&text, "    refused: %s", refusal)
	}
	if r.Run != nil {
		for _, remark := range r.Run.Remarks {
			printLine(&text, "    lds: %s", remark)
		}
	}
	return text.String()
}
