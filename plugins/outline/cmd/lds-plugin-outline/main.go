// Command lds-plugin-outline keeps an agent's runbooks and rules as trees of notes.
package main

import (
	"github.com/lds/lds/plugins/outline/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
