// Command lds-plugin-pack moves a whole project in one checked archive.
package main

import (
	"runtime/debug"

	"github.com/lds/lds/plugins/pack/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() {
	// Most of the heap is buffers, which cost the collector nothing to scan and need no room to double.
	debug.SetGCPercent(35)
	sdk.Serve(tools.Plugin())
}
