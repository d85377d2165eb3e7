package cli

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/terminal"
)

type logOptions struct {
	session, tool  string
	effects        []string
	last           int
	follow, asJSON bool
}

func logCommand() *cobra.Command {
	var o logOptions
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show the calls that agents made, oldest first",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	f := cmd.Flags()
	f.StringVar(&o.session, "session", "", "only the session or owner with this `id`, or start of one")
	f.StringVar(&o.tool, "tool", "*", "only the tools that match this `glob`")
	f.StringSliceVar(&o.effects, "effect", nil, "only these `effects`: read, write, exec")
	f.IntVarP(&o.last, "last", "n", 100, "how many past calls; 0 for all")
	f.BoolVarP(&o.follow, "follow", "f", false, "go on showing calls as they end")
	f.BoolVar(&o.asJSON, "json", false, "print each call as a line of JSON, with its owner and root")
	return cmd
}

func (o logOptions) run(cmd *cobra.Command) error {
	if _, err := path.Match(o.tool, ""); err != nil {
		return fmt.Errorf("--tool %q is not a valid glob", o.tool)
	}
	if slices.ContainsFunc(o.effects, func(e string) bool { return e != "read" && e != "write" && e != "exec" }) {
		return errors.New("--effect takes read, write and exec")
	}
	dirs, err := config.FindDirs()
	if err != nil {
		return err
	}
	log := audit.Open(dirs.State)
	running := log.CollectUnfinished()
	reader := log.NewReader()
	defer reader.Close()
	past, err := reader.Read()
	for _, call := range running {
		ended := func(r audit.Record) bool { return r.Time.Equal(call.Time) && r.Owner == call.Owner }
		if !o.follow && !slices.ContainsFunc(past, ended) { // --follow shows it when it ends
			past = append(past, call)
		}
	}
	recorded := len(past)
	past = o.filter(past)
	if len(past) == 0 && err == nil && !o.follow {
		fmt.Fprintln(cmd.ErrOrStderr(), whyNoCalls(recorded))
	}
	if o.last > 0 {
		past = past[max(len(past)-o.last, 0):]
	}
	if err := errors.Join(err, o.show(cmd, past)); err != nil || !o.follow {
		return err
	}
	return reader.Follow(cmd.Context(), func(records []audit.Record) error { return o.show(cmd, o.filter(records)) })
}

func whyNoCalls(recorded int) string {
	if recorded == 0 {
		return "No calls are recorded."
	}
	return fmt.Sprintf("No call matches, of the %d that are recorded.", recorded)
}

func (o logOptions) filter(records []audit.Record) []audit.Record {
	return slices.DeleteFunc(records, func(r audit.Record) bool {
		named, _ := path.Match(o.tool, strings.ReplaceAll(r.Tool, "/", ""))
		return !named || !strings.HasPrefix(r.Session, o.session) && !strings.HasPrefix(r.Owner, o.session) ||
			o.effects != nil && !slices.Contains(o.effects, r.Effect)
	})
}

func (o logOptions) show(cmd *cobra.Command, records []audit.Record) (err error) {
	for _, r := range records {
		if o.asJSON {
			err = printJSON(cmd.OutOrStdout(), r)
		} else {
			line := fmt.Sprintf("%s  %-21s  %-5s  %s  %s  %.0fms  %s", r.Time.Local().Format(time.DateTime), r.Session,
				r.Effect, r.Tool, r.Status, r.DurationMS, r.Input)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Line(line))
		}
		if err != nil {
			break
		}
	}
	return err
}
