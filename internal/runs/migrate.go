package runs

import (
	"os"
	"path/filepath"
	"sync"
)

// adopted has the state folders that this process has looked through.
var adopted sync.Map

// adoptOldRuns moves into the one store the runs that earlier releases kept in a folder for each
// plugin. One that such a release is still running stays, until a later process looks.
func adoptOldRuns(stateDir string) {
	once, _ := adopted.LoadOrStore(stateDir, new(sync.Once))
	once.(*sync.Once).Do(func() {
		store := filepath.Join(stateDir, storeName)
		for _, plugin := range []string{"shell", "recipe"} {
			old := filepath.Join(stateDir, plugin, "runs")
			for _, folder := range folders(old) {
				if !live(folder) && os.MkdirAll(store, 0o700) == nil {
					_ = os.Rename(folder, filepath.Join(store, filepath.Base(folder))) // another process may be first
				}
			}
			_ = os.Remove(old) // only if it is empty
		}
	})
}
