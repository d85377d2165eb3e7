// Command lds is a local MCP server for coding agents.
package main

import (
	"os"

	"github.com/lds/lds/host/internal/operator/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
