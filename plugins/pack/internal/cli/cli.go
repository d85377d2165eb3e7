// Package cli is the command `lds pack`.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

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
	ctx   context.Context
	flags *pflag.FlagSet
	json  *bool
	bar   *bar
}

// Run runs `lds pack`.
func Run(ctx context.Context, in *sdk.Invocation) error {
	if len(in.Args) == 0 || in.Args[0] == "--help" || in.Args[0] == "-h" || in.Args[0] == "help" {
		fmt.Fprint(in.Stdout, usage)
		return nil
	}
	command, ok := map[string]func(*run) error{"create": createPack, "inspect": inspectPack, "verify": verifyPack, "restore": restorePack}[in.Args[0]]
	if !ok {
		return fmt.Errorf("%q is not one of create, inspect, verify and restore; see `lds pack --help`", in.Args[0])
	}
	r := &run{
		Invocation: in,
		ctx:        ctx,
		flags:      pflag.NewFlagSet("lds pack "+in.Args[0], pflag.ContinueOnError),
		bar:        newBar(in.Stderr),
	}
	r.flags.Usage = func() {}
	r.json = r.flags.Bool("json", false, "print the report as JSON")
	defer r.bar.clear()
	if err := command(r); !errors.Is(err, pflag.ErrHelp) {
		return err
	}
	return nil
}

// parse reads the flags, and returns the path of the pack, if the subcommand takes one.
func (r *run) parse(takesPack bool) (string, error) {
	operand, operands := "", 0
	if takesPack {
		operand, operands = " FILE", 1
	}
	switch err := r.flags.Parse(r.Args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(r.Stdout, "Usage: %s%s [flags]\n\n%s", r.flags.Name(), operand, r.flags.FlagUsages())
		return "", err
	case err != nil:
		return "", fmt.Errorf("%w; see `%s --help`", err, r.flags.Name())
	case r.flags.NArg() != operands:
		return "", fmt.Errorf("usage: %s%s [flags]; see `%[1]s --help`", r.flags.Name(), operand)
	}
	return resolve(r.flags.Arg(0)), nil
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
