// Command lds-plugin-shell lets an agent run any bash command, confined and as
// a step that can be undone.
package main

import (
	"github.com/lds/lds/plugins/shell/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
