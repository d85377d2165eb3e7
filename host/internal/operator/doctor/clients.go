package doctor

import (
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/operator/clients"
	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// clients reports, for each client that has lds in the project at root, whether its own shell is still on.
func (f *findings) clients(root string) {
	scope := clients.Scope{Dir: root, Repository: root}
	if checkout, ok := roots.FindCheckout(root); ok && root != "" {
		scope.Repository = checkout.All()[0].Path
	}
	for _, client := range clients.All() {
		name, fix := "client "+client.Name, "lds setup "+client.Name
		if client.UserOnly != "" || root == "" {
			fix += " --user"
		}
		status := client.Status(scope)
		switch {
		case status.ListedIn == "":
			continue
		case !client.HasShell():
			f.add(name, sdk.StatusOK, "has lds, in %s, and no shell of its own", status.ListedIn)
		case status.ShellOffIn == "":
			f.add(name, sdk.StatusWarn, "has lds, in %s, but its own shell is still on; `%s` turns it off",
				status.ListedIn, fix)
		default:
			f.add(name, sdk.StatusOK, "has lds, and its own shell is off%s, by %s", client.ShellOffWhen, status.ShellOffIn)
		}
		(*f)[len(*f)-1].Evidence += flagsNote(status.Args)
	}
}

// flagsNote says how to check lds under the flags that a client gives it, if it gives any.
func flagsNote(args []string) string {
	var words []string
	for _, arg := range slices.DeleteFunc(args, clients.HasVariable) {
		words = append(words, shellquote.Word(arg))
	}
	if words == nil {
		return ""
	}
	return "\nIt gives lds flags of its own; `lds doctor " + strings.Join(words, " ") + "` checks what its agent gets"
}
