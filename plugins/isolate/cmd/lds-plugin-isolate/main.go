// Command lds-plugin-isolate confines the programs that an agent runs to its project.
package main

import (
	"os"

	"github.com/lds/lds/plugins/isolate/internal/confine"
	"github.com/lds/lds/sdk"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == confine.Command {
		os.Exit(confine.Main(os.Args[2:]))
	}
	sdk.Serve(confine.Plugin())
}
