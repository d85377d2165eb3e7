package runs

import (
	"slices"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// GoingIn returns the runs, of any agent, that are in progress in a resolved folder or below it.
func GoingIn(s *sdk.Session, dir string) []*Record {
	return slices.DeleteFunc(Going(s.StateDir), func(r *Record) bool { return !roots.Within(dir, r.Dir) })
}
