// Command lds-plugin-console serves the page of `lds ui`, on which an operator watches, reviews and steers the agents.
package main

import (
	"github.com/lds/lds/plugins/console/internal/command"
	"github.com/lds/lds/sdk"
)

func main() { sdk.Serve(command.Plugin()) }
