package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/plugins/uat/internal/report"
)

const reportUsage = `Write the results as one self-contained HTML page, or as JUnit XML.

Usage:
  lds uat report --out report.html
  lds uat report --junit --out junit.xml
  lds uat report --out report.html --junit junit.xml
`

func runReport(ctx context.Context, in invocation) error {
	out := in.Flags.StringP("out", "o", "", "write to `FILE`, or with - to standard output")
	junit := in.Flags.Bool("junit", false,
		"write JUnit XML: to the file that follows, else to --out, else to standard output")
	only := in.Flags.String("only", "", "take only tests whose id starts with `PREFIX`")
	since := in.Flags.String("since", "", "take only results from this `DATE` or time on")
	if err := in.Parse(reportUsage, 1); err != nil {
		return err
	}
	from := queue.Stamp(*since).Time()
	htmlPath, junitPath := *out, in.Flags.Arg(0)
	switch {
	case *since != "" && from.IsZero():
		return in.Misuse("--since takes a date such as 2026-04-06, or a time such as 2026-04-06T12:00:00Z")
	case !*junit && junitPath != "":
		return in.Misuse("put --out or --junit before the file")
	case *junit && junitPath == "":
		htmlPath, junitPath = "", cmp.Or(*out, "-")
	case !*junit && htmlPath == "":
		return in.Misuse("name a file with --out")
	}

	var all queue.Listing
	for _, state := range []queue.State{queue.Pending, queue.InProgress, queue.Results} {
		list, err := in.queue.List(ctx, state)
		if err != nil {
			return err
		}
		all.Tests, all.Unreadable = append(all.Tests, list.Tests...), append(all.Unreadable, list.Unreadable...)
	}
	r := report.New(all, func(t *queue.Test) bool {
		return strings.HasPrefix(t.ID, *only) && (t.State != queue.Results || !t.CompletedAt.Time().Before(from))
	})
	if len(r.Unreadable) > 0 {
		fmt.Fprintln(in.Stderr, "warning: left out, because they cannot be read:", strings.Join(r.Unreadable, ", "))
	}
	if err := in.save(htmlPath, r, func(w io.Writer) error { return r.HTML(w, in.queue) }); err != nil {
		return err
	}
	return in.save(junitPath, r, r.JUnit)
}

// save writes one form of r to path, unless that is empty.
func (in invocation) save(path string, r *report.Report, write func(io.Writer) error) error {
	switch path {
	case "":
		return nil
	case "-":
		return write(in.Stdout)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }()
	buffered := bufio.NewWriter(file)
	if err := cmp.Or(write(buffered), buffered.Flush()); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	fmt.Fprintf(in.Stderr, "wrote %s: %s\n", path, r.Headline())
	return nil
}
