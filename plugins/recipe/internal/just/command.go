package just

import (
	"slices"
	"strings"

	"github.com/lds/lds/sdk/proc"
)

// ContentPrefix begins the name of each variable that carries a call's content.
const ContentPrefix = "TASK_MCP_CONTENT_"

// NoDotenv is the variable that stops just from loading dotenv files. Unlike
// the flag, it also reaches a just that a recipe starts.
const NoDotenv = "JUST_NO_DOTENV=true"

// Environ returns the environment for just: the plugin's, with set added, and
// without inherited content or the variables that stand for just's flags.
func Environ(set ...string) []string {
	return proc.Environ(func(name string) bool {
		return strings.HasPrefix(name, "JUST_") || strings.HasPrefix(name, ContentPrefix)
	}, set...)
}

// Values holds a call's arguments, by parameter. A flag has an unused value for
// each time that it is given. No positional one may be absent before one that is present.
type Values map[string][]string

// Argv returns the command that runs r, a recipe of the justfile top or of its modules, in dir.
//
// The recipe's name comes from the dump, and nothing of the caller's precedes
// it, where just would take it for a flag or a variable. --justfile stops the
// search of other folders. The count of values has been checked, and --one is a
// second guard against one of them naming another recipe.
func (r *Recipe) Argv(top *Module, justfile, dir string, values Values) []string {
	argv := []string{"just", "--justfile", justfile, "--working-directory", dir, "--color", "never"}
	if !top.lacksOne {
		argv = append(argv, "--one")
	}
	argv = append(argv, "--", r.Namepath)
	var positional []string
	for _, p := range r.Parameters {
		for _, value := range values[p.Name] {
			switch {
			case p.Option() == "":
				positional = append(positional, value)
			case p.IsFlag():
				argv = append(argv, p.Option())
			default:
				argv = append(argv, p.Option()+"="+value)
			}
		}
	}
	// To a recipe without options, this would be a value.
	if r.HasOptions() {
		argv = append(argv, "--")
	}
	return append(argv, positional...)
}

// HasOptions reports whether any parameter of r is an option.
func (r *Recipe) HasOptions() bool {
	return slices.ContainsFunc(r.Parameters, func(p Parameter) bool { return p.Option() != "" })
}
