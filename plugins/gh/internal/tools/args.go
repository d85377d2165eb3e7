package tools

import (
	"strconv"
	"strings"
)

// repoArg admits no host, which would let the agent send gh, and an
// enterprise token, to a server of its choosing.
type repoArg struct {
	Repo string `json:"repo,omitempty" desc:"The repository as owner/name; default: the project's" pattern:"^(\\w[\\w.-]*/\\.*[\\w-][\\w.-]*)?$"`
}

// command returns the arguments of gh for a subcommand, such as "pr view", in the repository.
func (r repoArg) command(subcommand string, rest ...string) []string {
	return append(append(strings.Fields(subcommand), flag("repo", r.Repo)...), rest...)
}

type numberArgs struct {
	Number int `json:"number" min:"1" max:"2147483647" desc:"Its number"`
	repoArg
}

func (n numberArgs) command(subcommand string, rest ...string) []string {
	return append(n.repoArg.command(subcommand, rest...), strconv.Itoa(n.Number))
}

// topicFilters are those that issues and pull requests share.
type topicFilters struct {
	Author   string   `json:"author,omitempty" desc:"A login, or @me"`
	Assignee string   `json:"assignee,omitempty" desc:"A login, or @me"`
	Label    []string `json:"label,omitempty" desc:"Labels that it must have"`
	Search   string   `json:"search,omitempty" desc:"GitHub search syntax"`
}

func (f topicFilters) flags() []string {
	flags := append(append(flag("author", f.Author), flag("assignee", f.Assignee)...), flag("search", f.Search)...)
	for _, label := range f.Label {
		if label != "" {
			// gh reads this flag as CSV.
			flags = append(flags, `--label="`+strings.ReplaceAll(label, `"`, `""`)+`"`)
		}
	}
	return flags
}

// flag returns the flag with its value as one argument, or nothing for no value.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{"--" + name + "=" + value}
}
