package runs

import (
	"path/filepath"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// GoingIn returns the runs, of any agent and any plugin, that are in progress in a resolved folder or below it.
func GoingIn(s *sdk.Session, dir string) (going []*Record) {
	homes, _ := filepath.Glob((&Runner{Plugin: "*"}).home(s))
	for _, home := range homes {
		for _, folder := range folders(home) {
			if !live(folder) {
				continue
			}
			if r, err := read(folder); err == nil && r.State == Running && roots.Within(dir, r.Dir) {
				going = append(going, r)
			}
		}
	}
	return going
}
