package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

// repoArg admits no host, which would let the agent send gh, and an
// enterprise token, to a server of its choosing.
type repoArg struct {
	Repo string `json:"repo,omitempty" desc:"owner/name" pattern:"^(\\w[\\w.-]*/\\.*[\\w-][\\w.-]*)?$"`
}

// command returns the arguments of gh for a subcommand, such as "pr view", in the repository.
func (r repoArg) command(subcommand string, rest ...string) []string {
	return append(append(strings.Fields(subcommand), flag("repo", r.Repo)...), rest...)
}

type numberArgs struct {
	Number int `json:"number" min:"1" max:"2147483647"`
	repoArg
}

func (n numberArgs) command(subcommand string, rest ...string) []string {
	return append(n.repoArg.command(subcommand, rest...), strconv.Itoa(n.Number))
}

type listArgs struct {
	Limit int `json:"limit" default:"30" min:"1" max:"1000"`
	repoArg
}

// list asks for one item more than the limit, to learn whether more exist.
func (l listArgs) list(ctx context.Context, s *sdk.Session, noun, fields string, filters ...string) (sdk.Noted, error) {
	argv := l.command(noun+" list", "--json="+fields, "--limit="+strconv.Itoa(l.Limit+1))
	items, err := ghcli.JSON[[]json.RawMessage](ctx, s, append(argv, filters...)...)
	if len(items) <= l.Limit {
		return sdk.Noted{Value: items}, err
	}
	return sdk.Noted{
		Value: items[:l.Limit],
		Note:  fmt.Sprintf("More exist beyond these %d. Raise limit, or narrow the list.", l.Limit),
	}, nil
}

// topicFilters are those that issues and pull requests share.
type topicFilters struct {
	Author   string   `json:"author,omitempty"`
	Assignee string   `json:"assignee,omitempty"`
	Label    []string `json:"label,omitempty"`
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
