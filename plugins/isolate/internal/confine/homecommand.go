package confine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/sdk"
)

const homeUsage = `Usage: lds home [clean] [--all]

Show the space that this project's confined commands use for their caches and installed programs.
"clean" frees it. The next command starts again from your own caches.
`

// homeCommand is `lds home`.
func homeCommand(_ context.Context, in *sdk.Invocation) error {
	line := subcommand.New(in, "lds home")
	all := line.Flags.Bool("all", false, "take every project's home, and not only this one's")
	asJSON := line.Flags.Bool("json", false, "print JSON")
	if err := line.Parse(homeUsage, 1); err != nil {
		return err
	}
	cleans := line.Flags.Arg(0) == "clean"
	switch {
	case line.Flags.NArg() > 0 && !cleans:
		return line.Misuse(fmt.Sprintf("unexpected argument %q", line.Flags.Arg(0)))
	case in.Session.Root == "" && !*all:
		return line.Misuse("this folder is in no project, so give --all")
	}
	project := projectOf(in.Session)
	homes := slices.DeleteFunc(home.List(in.Session.CacheDir), func(h home.Stored) bool {
		return !*all && h.Project != project
	})
	var faults error
	verb := ""
	if cleans {
		verb = "freed "
		homes = slices.DeleteFunc(homes, func(h home.Stored) bool {
			err := h.Free()
			if err != nil {
				faults = errors.Join(faults, fmt.Errorf("the home of %s stays: %w", terminal.Text(h.Project), err))
			}
			return err != nil
		})
	}
	if *asJSON {
		return errors.Join(faults, json.NewEncoder(in.Stdout).Encode(homes))
	}
	for _, h := range homes {
		fmt.Fprintln(in.Stdout, terminal.Text(verb+megabytes(h.Bytes)+"  "+h.Project+"  "+h.Dir))
	}
	if len(homes) == 0 && faults == nil {
		fmt.Fprintln(in.Stdout, "Confined commands keep nothing here.")
	}
	return faults
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20)) }

// checkHomes reports the space that the homes take, for `lds doctor`.
func checkHomes(s *sdk.Session) sdk.Check {
	var own, total int64
	for _, h := range home.List(s.CacheDir) {
		total += h.Bytes
		if h.Project == projectOf(s) {
			own += h.Bytes
		}
	}
	return sdk.Check{Name: "confined homes", Status: sdk.StatusOK, Evidence: fmt.Sprintf(
		"%s for this project, and %s for all; `lds home clean [--all]` frees that", megabytes(own), megabytes(total))}
}
