// Package listen runs a program, and has the kernel stop it before each change
// to a file, so that a journal can save the file first. It works on Linux only.
//
// It is a record of mistakes, and no guard against malice: another thread can
// change a path after it was read. Mounts and Landlock remain the guard.
package listen

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/wrapper"
)

// Wrapper returns the arguments that go in front of a program of the run.
func Wrapper(run *journal.Run) ([]string, error) {
	// The plugin's file may have been replaced by an upgrade. That reads the run's format or fails.
	self, err := os.Executable()
	if err == nil {
		_, err = os.Stat(self)
	}
	return []string{self, wrapper.Reusable, run.Folder}, err
}

// Main returns at once, unless the process was started as a [Wrapper]. Then it runs
// the program that follows those arguments, for each run that it is given, and exits.
func Main() {
	if len(os.Args) < 2 || os.Args[1] != wrapper.Reusable {
		return
	}
	var r recorder
	os.Exit(wrapper.Serve(func(ctx context.Context, args []string) (int, error) {
		if len(args) < 2 {
			return 0, errors.New("no program was named")
		}
		status, err := r.record(ctx, args[0], args[1:])
		if err != nil {
			return 0, fmt.Errorf("%s: the command was not run, as it cannot be recorded for undo: %w",
				sdk.CodeIsolationUnavailable, err)
		}
		return status, nil
	}))
}
