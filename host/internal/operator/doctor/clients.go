package doctor

import (
	"slices"

	"github.com/lds/lds/host/internal/operator/clients"
	"github.com/lds/lds/host/internal/operator/setup"
	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk"
)

// Flags are the global flags under which lds is examined.
type Flags struct {
	Args []string
	// Client is the title of the client that they were taken from, or empty if the user gave them.
	Client string
}

// FlagsOfSetup returns the flags that `lds setup` gave to the first client that it has set up, for the project at root
// or for the user. An entry in another file does not count, since it may have come with the project.
func FlagsOfSetup(root, stateDir string) Flags {
	for _, client := range clients.All() {
		status := client.Status(clients.ScopeOf(root))
		for _, where := range []string{root, ""} {
			target := setup.Target{Client: client, Root: where, StateDir: stateDir}
			if target.HasEdited(status.ListedIn) {
				return Flags{Args: usableArgs(status), Client: client.Title}
			}
		}
	}
	return Flags{}
}

// usableArgs returns a client's arguments for lds, but for those that only the client can complete.
func usableArgs(status clients.Status) []string {
	return slices.DeleteFunc(slices.Clone(status.Args), clients.HasVariable)
}

func (f *findings) flags(flags Flags) {
	if flags.Client != "" && len(flags.Args) > 0 {
		f.add("flags", sdk.StatusOK, "%s, as %s launches lds; what follows holds under them",
			shellquote.Arguments(flags.Args), flags.Client)
	}
}

// clients reports, for each client that has lds in the project at root, whether its own shell is still on.
func (f *findings) clients(root, stateDir string, flags Flags) {
	scope := clients.ScopeOf(root)
	for _, client := range clients.All() {
		name, fix := "client "+client.Name, "lds setup "+client.Name
		if client.UserOnly != "" || root == "" {
			fix += " --user"
		}
		status := client.Status(scope)
		lacks, again := outdated(client, status, root, stateDir)
		switch {
		case status.ListedIn == "" && status.ShellOffIn == "":
			continue
		case status.ListedIn == "":
			f.add(name, sdk.StatusWarn, "has its own shell off, by %s, and does not launch lds here, as happens when a "+
				"project is moved; `%s` adds it", status.ShellOffIn, fix)
		case status.CommandIsGone():
			f.add(name, sdk.StatusWarn, "launches lds from %s, where there is no such program; `%s` corrects that in %s",
				status.Command, fix, status.ListedIn)
		case !client.HasShell():
			f.add(name, sdk.StatusOK, "has lds, in %s, and no shell of its own", status.ListedIn)
		case status.ShellOffIn == "":
			f.add(name, sdk.StatusWarn, "has lds, in %s, but its own shell is still on; `%s` turns it off",
				status.ListedIn, fix)
		case lacks != "":
			f.add(name, sdk.StatusWarn, "has an entry from an earlier setup, which lacks %s; run `%s` again", lacks, again)
		default:
			f.add(name, sdk.StatusOK, "has lds, and its own shell is off%s, by %s", client.ShellOffWhen, status.ShellOffIn)
		}
		(*f)[len(*f)-1].Evidence += flagsNote(usableArgs(status), flags)
	}
}

// outdated returns what the entry that `lds setup` made lacks, if anything, and the command that renews it.
func outdated(client clients.Client, status clients.Status, root, stateDir string) (lacks, command string) {
	for _, where := range []string{root, ""} {
		target := setup.Target{Client: client, Root: where, StateDir: stateDir}
		if !target.HasEdited(status.ListedIn) {
			continue
		}
		args := []string{"lds", "setup", client.Name}
		if where == "" {
			args = append(args, "--user")
		}
		if status.Name != "lds" {
			args = append(args, "--name="+status.Name)
		}
		return client.Lacks(clients.ScopeOf(where), status), shellquote.Arguments(append(args, usableArgs(status)...))
	}
	return "", ""
}

// flagsNote says how to check lds under a client's arguments, unless they are the ones that are being checked.
func flagsNote(args []string, checked Flags) string {
	if len(args) == 0 || slices.Equal(args, checked.Args) {
		return ""
	}
	return "\nIt gives lds other flags; `lds doctor " + shellquote.Arguments(args) + "` checks what its agent gets"
}
