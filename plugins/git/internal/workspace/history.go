package workspace

import (
	"context"
	"path/filepath"
	"unicode/utf8"

	"github.com/lds/lds/sdk"
)

// Record makes what happens to the relative paths, to HEAD and to its branch, from now
// until Close, a step of the undo history. The checkout must be open for writing.
func (w *Workspace) Record(ctx context.Context, paths []string) {
	w.endStep()
	if !w.IsLanding() {
		w.finishStep = sdk.RecordRun(
			ctx,
			w.Session,
			sdk.Run{Dir: w.Path, Paths: Recordable(w.Path, paths), Refs: []string{"HEAD"}},
		)
	}
}

// endStep drops what the recorder says. Whatever git had no copy of is in a saved ref too.
func (w *Workspace) endStep() {
	if w.finishStep != nil {
		w.finishStep()
		w.finishStep = nil
	}
}

// Recordable returns paths that start from top as those of an [sdk.Run]. A name that is
// not UTF-8 cannot be sent, so its folder stands for it.
func Recordable(top string, paths []string) (absolute []string) {
	for _, path := range paths {
		for !utf8.ValidString(path) {
			path = filepath.Dir(path)
		}
		absolute = append(absolute, filepath.Join(top, path))
	}
	return absolute
}
