// Package subcommand reads the command line of a plugin's command, such as `lds pack create`.
package subcommand

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lds/lds/sdk"
)

// A Line is the command line of a command or of one of its subcommands.
type Line struct {
	// Flags is empty at first. Its name is the whole command, such as "lds pack create".
	Flags *pflag.FlagSet

	args   []string
	stdout io.Writer
}

// New returns the Line of a command that has no subcommands.
func New(in *sdk.Invocation, command string) *Line {
	flags := pflag.NewFlagSet(command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	return &Line{Flags: flags, args: in.Args, stdout: in.Stdout}
}

// Choose returns the subcommand that the first argument names, and its Line.
// With no argument, or one that asks for help, it prints usage and returns the
// error that ends the command with status 0.
func Choose[T any](in *sdk.Invocation, command, usage string, subcommands map[string]T) (chosen T, _ *Line, _ error) {
	if len(in.Args) == 0 || slices.Contains([]string{"--help", "-h", "help"}, in.Args[0]) {
		fmt.Fprint(in.Stdout, usage)
		return chosen, nil, sdk.ExitStatus(0)
	}
	chosen, ok := subcommands[in.Args[0]]
	if !ok {
		names := strings.Join(slices.Sorted(maps.Keys(subcommands)), ", ")
		return chosen, nil, fmt.Errorf("%q is not one of %s; see `%s --help`", in.Args[0], names, command)
	}
	line := New(in, command+" "+in.Args[0])
	line.args = in.Args[1:]
	return chosen, line, nil
}

// Parse reads the flags, and at most maxOperands other arguments. After --help it
// prints usage and the flags, and returns the error that ends the command with status 0.
func (l *Line) Parse(usage string, maxOperands int) error {
	err := l.Flags.Parse(l.args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(l.stdout, usage)
		if l.Flags.HasFlags() {
			fmt.Fprint(l.stdout, "\nFlags:\n", l.Flags.FlagUsages())
		}
		return sdk.ExitStatus(0)
	case err != nil:
		return l.Misuse(err.Error())
	case l.Flags.NArg() > maxOperands:
		return l.Misuse(fmt.Sprintf("unexpected argument %q", l.Flags.Arg(maxOperands)))
	}
	return nil
}

// Misuse returns the error for a command line that makes no sense.
func (l *Line) Misuse(message string) error {
	return fmt.Errorf("%s; see `%s --help`", message, l.Flags.Name())
}
