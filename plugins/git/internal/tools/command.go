package tools

import (
	"fmt"
	"io"
	"strings"

	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A reportCommand is one run of an operator's command that reads a repository, and prints text or JSON.
type reportCommand struct {
	*subcommand.Line
	*workspace.Workspace
	stdout io.Writer
	asJSON bool
}

// startReport reads the command line, and opens the repository that the command was run in.
func startReport(in *sdk.Invocation, line *subcommand.Line, usage string, operands int) (_ *reportCommand, err error) {
	c := &reportCommand{Line: line, stdout: in.Stdout}
	c.Flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	if err := c.Parse(usage, operands); err != nil {
		return nil, err
	}
	if _, ok := roots.FindCheckout(in.Session.Root); !ok {
		return nil, fmt.Errorf("this folder is in no git repository; run %s in one, or name one with --root", c.Flags.Name())
	}
	c.Workspace, err = workspace.Read(in.Session, "")
	return c, err
}

// printReport prints a report as JSON, or for a person by writeText.
func printReport[T any](c *reportCommand, r T, writeText func(*terminalText, T)) error {
	if !c.asJSON {
		var text terminalText
		writeText(&text, r)
		_, err := io.WriteString(c.stdout, text.String())
		return err
	}
	data, err := sdk.Marshal(r)
	if err == nil {
		_, err = fmt.Fprintf(c.stdout, "%s\n", data)
	}
	return err
}

// terminalText gathers lines. Agents choose names and contents, which must not control the terminal.
type terminalText struct{ strings.Builder }

func (t *terminalText) linef(format string, args ...any) {
	cells := strings.Split(fmt.Sprintf(format, args...), "\t")
	for i, cell := range cells {
		cells[i] = terminal.Line(cell)
	}
	t.WriteString(strings.Join(cells, "\t") + "\n")
}
