// Command lds-plugin-gh lets an agent read GitHub through the gh program.
package main

import (
	"github.com/lds/lds/plugins/gh/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
