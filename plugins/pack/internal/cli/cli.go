// Package cli is the command `lds pack`.
package cli

import (
	"context"
	"fmt"

	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

const usage = `Move a whole project in one checked archive.

Usage:
  lds pack create [--root DIR] [-o FILE] [--level N] [--force] [--dry-run]
  lds pack inspect FILE [--files]
  lds pack verify FILE [--against DIR]
  lds pack restore FILE [--into DIR] [--force] [--dry-run]

Each takes --json and --help.
`

// A run is one use of a subcommand.
type run struct {
	*sdk.Invocation
	*subcommand.Line
	ctx  context.Context
	json *bool
	bar  *bar
}

var subcommands = map[string]func(*run) error{
	"create": createPack, "inspect": inspectPack, "verify": verifyPack, "restore": restorePack,
}

// Run runs `lds pack`.
func Run(ctx context.Context, in *sdk.Invocation) error {
	chosen, line, err := subcommand.Choose(in, "lds pack", usage, subcommands)
	if err != nil {
		return err
	}
	r := &run{Invocation: in, Line: line, ctx: ctx, bar: newBar(in.Stderr)}
	r.json = r.Flags.Bool("json", false, "print the report as JSON")
	defer r.bar.clear()
	return chosen(r)
}

// parse reads the flags, and returns the path of the pack, if the subcommand takes one.
func (r *run) parse(takesPack bool) (string, error) {
	synopsis, operands := r.Flags.Name()+" [flags]", 0
	if takesPack {
		synopsis, operands = r.Flags.Name()+" FILE [flags]", 1
	}
	if err := r.Parse("Usage: "+synopsis+"\n", operands); err != nil {
		return "", err
	}
	if r.Flags.NArg() < operands {
		return "", r.Misuse("usage: " + synopsis)
	}
	return resolve(r.Flags.Arg(0)), nil
}

func resolve(path string) string { return roots.Real(roots.Abs("", path)) }

// show prints result as JSON if that was asked for, and otherwise has describe put it in words.
func (r *run) show(result any, describe func(page)) error {
	r.bar.clear()
	if !*r.json {
		describe(page{r.Stdout})
		return nil
	}
	data, err := sdk.Marshal(result)
	if err == nil {
		_, err = fmt.Fprintf(r.Stdout, "%s\n", data)
	}
	return err
}
