// Command lds-plugin-herdr lets an agent read, and type into, Herdr's panes.
package main

import (
	"github.com/lds/lds/plugins/herdr/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
