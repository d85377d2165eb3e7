// Command lds-plugin-sandbox serves confined file tools, search, undo and commands to lds.
package main

import (
	"github.com/lds/lds/plugins/sandbox/internal/tools"
	"github.com/lds/lds/plugins/sandbox/internal/undo/listen"
	"github.com/lds/lds/sdk"
)

func main() {
	listen.Main()
	sdk.Serve(tools.Plugin())
}
