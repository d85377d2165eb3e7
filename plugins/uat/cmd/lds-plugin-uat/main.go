// Command lds-plugin-uat keeps a queue of browser tests, and runs them.
package main

import (
	"github.com/lds/lds/plugins/uat/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
