package doctor

import (
	"github.com/lds/lds/host/internal/operator/clients"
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
		switch status := client.Status(scope); {
		case status.ListedIn == "":
		case !client.HasShell():
			f.add(name, sdk.StatusOK, "has lds, in %s, and no shell of its own", status.ListedIn)
		case status.ShellOffIn == "":
			f.add(name, sdk.StatusWarn, "has lds, in %s, but its own shell is still on; `%s` turns it off",
				status.ListedIn, fix)
		default:
			f.add(name, sdk.StatusOK, "has lds, and its own shell is off%s, by %s", client.ShellOffWhen, status.ShellOffIn)
		}
	}
}
