// Package listen runs a program, and has the kernel stop it before each change
// to a file, so that a journal can save the file first. It works on Linux only.
//
// It is a record of mistakes, and no guard against malice: another thread can
// change a path after it was read. Mounts and Landlock remain the guard.
package listen

import (
	"fmt"
	"os"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk"
)

// command, as the plugin's first argument, makes it a listener.
const command = "record-run"

// Wrapper returns the arguments that go in front of a program of the run.
func Wrapper(run *journal.Run) ([]string, error) {
	// The plugin's file may have been replaced by an upgrade. That reads the run's format or fails.
	self, err := os.Executable()
	if err == nil {
		_, err = os.Stat(self)
	}
	return []string{self, command, run.Folder}, err
}

// Main returns at once, unless the process was started with the arguments of [Wrapper].
// Then it runs the program that follows them, and exits as that does.
func Main() {
	if len(os.Args) < 4 || os.Args[1] != command {
		return
	}
	status, err := supervise(os.Args[2], os.Args[3:])
	if err != nil {
		// This status and this code tell the plugin that nothing was run.
		fmt.Fprintf(os.Stderr, "\n%s: the command was not run, as it cannot be recorded for undo: %v\n",
			sdk.CodeIsolationUnavailable, err)
		status = 125
	}
	os.Exit(status)
}
