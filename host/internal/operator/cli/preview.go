package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/operator/clients"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/roots"
)

// A serverPreview describes the server that a client would launch with the present flags.
type serverPreview struct {
	entry  clients.Entry
	config *config.Config
	// hasShell says that some tool can take the place of a client's own shell.
	hasShell bool
	// unconfinable says why no code could run, or is nil.
	unconfinable error
	// limitations say what confined code will lack on this machine.
	limitations []string
	// missingPrograms is a sentence on the programs that its plugins need and cannot find, or empty.
	missingPrograms string
}

func (a *app) previewServer(cmd *cobra.Command, name string) (p serverPreview, err error) {
	if !protocol.IsName(name) || name[0] == '-' {
		return p, fmt.Errorf("--name must be letters, digits, underscores and hyphens, not %q", name)
	}
	p.entry = clients.Entry{Name: name, Args: givenFlags(cmd)}
	if clients.HasVariable(a.flags.Root) {
		a.flags.Root = "" // only the client knows the folder
	}
	err = a.withEveryPlugin(cmd.Context(), hclog.Warn, func(h *hub.Hub) error {
		p.config = h.Catalog().Config
		p.entry.Command = p.config.Dirs.Host
		agent := h.NewAgent(cmd.Context(), "")
		p.limitations, p.unconfinable = agent.CheckConfinement(cmd.Context())
		tools, _ := agent.Offer(cmd.Context())
		for _, tool := range tools {
			p.entry.Tools = append(p.entry.Tools, tool.GetName())
			p.hasShell = p.hasShell || isShell(tool)
		}
		var missing []string
		p.entry.Path, missing = clients.PathFor(h.Programs())
		if missing != nil {
			p.missingPrograms = fmt.Sprintf("Not found: %s. If you install one off your present PATH, run this again.",
				strings.Join(missing, ", "))
		}
		return nil
	})
	return p, err
}

// isShell reports whether a tool is a core one that runs code, in any project.
func isShell(tool catalog.Tool) bool {
	hasName := func(fixed *pluginv1.Tool) bool { return fixed.GetName() == tool.GetName() }
	return tool.GetCore() && tool.GetEffect() == pluginv1.Effect_EFFECT_EXEC &&
		tool.Entry != nil && slices.ContainsFunc(tool.Entry.Manifest.GetTools(), hasName)
}

// givenFlags returns the global flags that the user gave, as arguments.
func givenFlags(cmd *cobra.Command) []string {
	args := []string{}
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
		switch value := f.Value.String(); {
		case !f.Changed:
		case value == f.NoOptDefVal:
			args = append(args, "--"+f.Name)
		case f.Name == "root" && clients.HasVariable(value):
			args = append(args, "--root="+value)
		case f.Name == "root":
			args = append(args, "--root="+roots.Abs("", value))
		default: // a list prints as CSV in brackets, and is given as CSV
			args = append(args, "--"+f.Name+"="+strings.TrimSuffix(strings.TrimPrefix(value, "["), "]"))
		}
	})
	return args
}

// printLines prints those of lines that are not empty.
func printLines(out io.Writer, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintln(out, line)
		}
	}
}
