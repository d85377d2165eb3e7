// Command lds-plugin-route puts other MCP servers behind lds.
package main

import (
	"github.com/lds/lds/plugins/route/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
