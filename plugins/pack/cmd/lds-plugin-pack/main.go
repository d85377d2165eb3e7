// Command lds-plugin-pack moves a whole project in one checked archive.
package main

import (
	"github.com/lds/lds/plugins/pack/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
