package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/terminal"
)

// project returns the project that an operator's command is run in. With all, or outside
// any project, it stands for all. It does not read the config, which may be broken.
func (a *app) project(all bool) (overview.Project, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return overview.Project{}, err
	}
	project := overview.Project{StateDir: dirs.State}
	if project.HostPath, err = os.Executable(); err != nil || all {
		return project, err
	}
	project.Root, err = config.ProjectHere(a.flags)
	return project, err
}

func addAllFlag(cmd *cobra.Command, all *bool) {
	cmd.Flags().BoolVar(all, "all", false, "show every project, not only this one")
}

// sayNone tells the user why a list is empty.
func sayNone(cmd *cobra.Command, project overview.Project, sentence string) {
	if project.Root == "" {
		fmt.Fprintln(cmd.ErrOrStderr(), sentence+".")
	} else {
		fmt.Fprintln(cmd.ErrOrStderr(), sentence+" in this project; --all shows every project.")
	}
}

// printLine prints one line, in which text of an agent's cannot steer the terminal.
func printLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, terminal.Line(fmt.Sprintf(format, args...)))
}
