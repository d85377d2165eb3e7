// Command lds-plugin-journal keeps an agent's record of its work on a project.
package main

import (
	"github.com/lds/lds/plugins/journal/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
