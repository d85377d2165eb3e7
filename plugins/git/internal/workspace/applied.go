package workspace

import "github.com/lds/lds/sdk/store"

// An Applied records the last stash entry that was applied to a checkout.
type Applied struct {
	SHA string `json:"sha"`
	// Head is the commit that it was applied on.
	Head      string   `json:"head"`
	Tracked   []string `json:"tracked"`
	Untracked []string `json:"untracked"`
}

// Applied returns the file of that record, which the checkout's lock guards.
func (w *Workspace) Applied() store.File[Applied] {
	return store.File[Applied]{Path: w.stateFile(w.GitDir, ".applied.json"), Version: 1}
}
