package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
)

var savedCommand = sdk.Command{
	Name:    "saved",
	Summary: "List or prune the work that git tools saved before discarding it",
	Run:     runSaved,
}

const savedUsage = `Usage: lds saved [list] [--json]
       lds saved prune --older-than AGE [--dry-run]

Before a git tool discards work or rewrites commits, it saves them under
refs/lds/saved. To get a file back: git show REF:PATH
`

type savedSubcommand func(context.Context, *sdk.Invocation, *subcommand.Line) error

func runSaved(ctx context.Context, in *sdk.Invocation) error {
	if len(in.Args) == 0 || in.Args[0] == "--json" {
		in.Args = slices.Insert(in.Args, 0, "list")
	}
	subcommands := map[string]savedSubcommand{"list": listSaved, "prune": pruneSaved}
	run, line, err := subcommand.Choose(in, "lds saved", savedUsage, subcommands)
	if err != nil {
		return err
	}
	return run(ctx, in, line)
}

// A sizedRef is a row of lds saved.
type sizedRef struct {
	git.SavedRef
	// Bytes is what it holds on disk that no branch or tag needs.
	Bytes int64 `json:"bytes"`
}

func listSaved(ctx context.Context, in *sdk.Invocation, line *subcommand.Line) error {
	asJSON := line.Flags.Bool("json", false, "print JSON")
	if err := line.Parse(savedUsage, 0); err != nil {
		return err
	}
	_, refs, err := readSaved(ctx, in.Session, time.Time{})
	switch {
	case err != nil:
		return err
	case *asJSON:
		return json.NewEncoder(in.Stdout).Encode(refs)
	case len(refs) == 0:
		_, err := fmt.Fprintln(in.Stdout, "Nothing is saved in this repository.")
		return err
	}
	return printSaved(in.Stdout, refs)
}

func pruneSaved(ctx context.Context, in *sdk.Invocation, line *subcommand.Line) error {
	olderThan := line.Flags.String("older-than", "", "delete what was saved over `AGE` ago, such as 30d, 12h or 0")
	dryRun := line.Flags.Bool("dry-run", false, "only show what would be deleted")
	if err := line.Parse(savedUsage, 0); err != nil {
		return err
	}
	age, ok := parseAge(*olderThan)
	if !ok {
		return line.Misuse("--older-than needs an age, such as 30d, 12h or 0")
	}
	repo, refs, err := readSaved(ctx, in.Session, time.Now().Add(-age))
	if err != nil {
		return err
	}
	if len(refs) == 0 {
		_, err := fmt.Fprintln(in.Stdout, "Nothing that is saved is that old.")
		return err
	}
	if err := printSaved(in.Stdout, refs); err != nil {
		return err
	}
	if *dryRun {
		_, err := fmt.Fprintf(in.Stdout, "Would delete %s.\n", count(len(refs), "ref"))
		return err
	}
	old := make([]git.Saved, len(refs))
	for i, ref := range refs {
		old[i] = ref.Saved
	}
	if err := repo.Unsave(ctx, old...); err != nil {
		return err
	}
	const done = "Deleted %s. git frees the space in its own time, or at once with: git gc --prune=now\n"
	_, err = fmt.Fprintf(in.Stdout, done, count(len(refs), "ref"))
	return err
}

// readSaved returns what was saved before the time or, if that is zero, all.
func readSaved(ctx context.Context, s *sdk.Session, before time.Time) (*git.Repo, []sizedRef, error) {
	repo, err := git.Find(s, s.Root)
	if s.Root == "" || err != nil {
		return nil, nil, sdk.Errorf(git.CodeNoRepository, "run this in a git repository")
	}
	all, err := repo.SavedRefs(ctx)
	refs := []sizedRef{}
	for _, ref := range all {
		if !before.IsZero() && ref.Time.After(before) {
			continue
		}
		size, err := repo.SavedSize(ctx, ref.Saved)
		if err != nil {
			return nil, nil, err
		}
		refs = append(refs, sizedRef{SavedRef: ref, Bytes: size})
	}
	return repo, refs, err
}

func printSaved(out io.Writer, refs []sizedRef) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "REF\tSAVED\tSIZE\tWHAT")
	for _, ref := range refs {
		when := ref.Time.Local().Format("2006-01-02 15:04")
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", ref.Ref, when, humanize.Bytes(uint64(ref.Bytes)),
			terminal.Line(ref.Summary))
	}
	return table.Flush()
}

// parseAge takes what time.ParseDuration does, and whole days.
func parseAge(text string) (time.Duration, bool) {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		number, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(number) * 24 * time.Hour, err == nil
	}
	age, err := time.ParseDuration(text)
	return age, err == nil && age >= 0
}
