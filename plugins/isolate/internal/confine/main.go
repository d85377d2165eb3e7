package confine

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/lds/lds/plugins/isolate/internal/gocache"
	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/plugins/isolate/internal/promises"
	"github.com/lds/lds/plugins/isolate/internal/supervisor"
	serving "github.com/lds/lds/sdk/protocol/wrapper"
)

// helperCommand is the first argument of the plugin's binary when it is one of the wrapper's helpers.
const helperCommand = "confine"

// Main returns at once, unless the process was started as the wrapper or as one of its helpers. Then it exits.
func Main() {
	if len(os.Args) < 2 || os.Args[1] != serving.Reusable && os.Args[1] != helperCommand {
		return
	}
	var err error
	if os.Args[1] == helperCommand {
		err = help(os.Args[2:])
	} else if err = withholdFiles(); err == nil {
		var k kept
		status := serving.Serve(k.wrap)
		k.close()
		os.Exit(status)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "\n%v\n", withCode(err))
		os.Exit(serving.Refused)
	}
	os.Exit(0)
}

// help does the job that args name.
func help(args []string) error {
	switch {
	case len(args) == 1 && args[0] == supervisor.Command:
		return supervisor.Main(nil)
	case len(args) == 2 && args[0] == supervisor.Command:
		return supervisor.Main(enterLandlock(args[1]))
	case len(args) == 3 && args[0] == gocache.Command:
		return gocache.Serve(os.Stdin, os.Stdout, args[1], args[2])
	case len(args) > 0 && args[0] == promises.Command:
		return promises.Try(os.Stdout, args[1:])
	case len(args) > 1 && args[0] == keeper.Command:
		if err := withholdFiles(); err != nil {
			return err
		}
		return keeper.Main(args[1], slices.Contains(args[2:], keeper.OwnNetworkFlag))
	}
	return errors.New("this command is for lds, which starts it when needed")
}
