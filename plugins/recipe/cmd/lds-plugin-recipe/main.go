// Command lds-plugin-recipe lets an agent run the just recipes, tests and
// linters that the operator allowed.
package main

import (
	"github.com/lds/lds/plugins/recipe/internal/tools"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(tools.Plugin()) }
