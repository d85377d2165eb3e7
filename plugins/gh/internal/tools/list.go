package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type listArgs struct {
	Limit int `json:"limit" default:"30" min:"1" max:"1000" desc:"Most items"`
	repoArg
}

// wanted is one more than the limit, to learn whether more exist.
func (l listArgs) wanted() int { return l.Limit + 1 }

// fetch runs the list command of a noun such as "pr".
func (l listArgs) fetch(
	ctx context.Context, s *sdk.Session, noun, fields string, filters ...string,
) ([]json.RawMessage, error) {
	if noun == "pr" || noun == "issue" {
		if err := checkSearch(filters...); err != nil {
			return nil, err
		}
	}
	argv := l.command(noun+" list", "--json="+fields, "--limit="+strconv.Itoa(l.wanted()))
	return ghcli.JSON[[]json.RawMessage](ctx, s, append(argv, filters...)...)
}

// firstItems returns a list of at most limit items, each a T, with a note if more were found.
func firstItems[T sdk.PlainTexter](found []json.RawMessage, limit int) sdk.Noted {
	if len(found) <= limit {
		return sdk.Noted{Value: items[T](found)}
	}
	return sdk.Noted{
		Value: items[T](found[:limit]),
		Note:  fmt.Sprintf("More exist beyond these %d. Raise limit, or narrow the list.", limit),
	}
}
