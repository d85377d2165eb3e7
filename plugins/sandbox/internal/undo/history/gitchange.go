package history

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lds/lds/internal/gitstep"
)

// gitChangeName stands, as the name of a ref, for all that a run did to the git of a checkout.
const gitChangeName = "refs-and-index"

// GitOp returns the op for what a run did to git. Each of its states is a Ref, whose
// Target has lines for a person, a NUL, and the change that leads to that state.
func GitOp(c gitstep.Change, at int64) Op {
	return Op{Path: RefPath(c.Checkout, gitChangeName), Before: gitState(c.Inverse()), After: gitState(c), At: at}
}

func gitState(c gitstep.Change) State {
	var text strings.Builder
	for _, ref := range c.Refs {
		if ref.New != "" {
			fmt.Fprintf(&text, "%s %s\n", ref.Name, ref.New)
		}
	}
	for _, entry := range c.Index {
		for _, line := range entry.New {
			fmt.Fprintf(&text, "staged %q %s\n", entry.Path, line)
		}
	}
	for _, entry := range c.Stash {
		if !entry.Dropped {
			fmt.Fprintf(&text, "stash %q\n", entry.Message)
		}
	}
	data, _ := json.Marshal(c)
	return RefState(strings.TrimSuffix(text.String(), "\n") + "\x00" + string(data))
}

// GitChange returns the change of an op that [GitOp] has made.
func (o Op) GitChange() (c gitstep.Change, ok bool) {
	_, data, ok := strings.Cut(o.After.Target, "\x00")
	return c, ok && o.MovesRef() && json.Unmarshal([]byte(data), &c) == nil
}
