// Command lds-plugin-isolate confines the programs that an agent runs to its project.
package main

import (
	"github.com/lds/lds/plugins/isolate/internal/confine"
	"github.com/lds/lds/sdk"
)

func main() {
	confine.Main()
	sdk.Serve(confine.Plugin())
}
