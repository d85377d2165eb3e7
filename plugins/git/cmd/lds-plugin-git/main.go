// Command lds-plugin-git serves the git_* tools and publicity.
package main

import (
	"github.com/lds/lds/plugins/git/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
