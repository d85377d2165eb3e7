package survey

import (
	"bytes"
	"strings"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/plugins/pack/internal/format"
)

// maxScanned is how much of a text file is searched for secrets.
const maxScanned = 8 << 20

// secretIn returns the reason to leave a file out for what it holds, or "". A file that is as git's index has it is
// not read, since its content travels with the repository in any case.
func (w *walker) secretIn(item Item, at place) string {
	isGits := at.inGit || at.inBare
	if item.Size == 0 || isGits && !strings.Contains(item.Path, "/hooks/") || !isGits && w.isStaged(at.checkout, item) {
		return ""
	}
	const sniffed = 8 << 10
	content := w.tree.Head(item.Path, sniffed)
	if bytes.IndexByte(content, 0) >= 0 {
		return ""
	}
	if len(content) == sniffed {
		content = w.tree.Head(item.Path, maxScanned)
	}
	if found := secrets.InFile(item.Path, string(content)); found != "" {
		return "holds " + found
	}
	return ""
}

// removeCredentials gives an item other content if it is one of git's own files, which must travel, and has
// credentials. Git's config holds them in a remote's URL or a header, and a reflog repeats the URL of a pull.
func (w *walker) removeCredentials(item *Item, name string, at place) {
	isConfig := (name == "config" || name == "config.worktree") && !strings.Contains("/"+item.Path, "/refs/")
	isLog := name == "FETCH_HEAD" || (at.inGit || at.inBare) && strings.Contains("/"+item.Path, "/logs/")
	if !at.inGit && !at.inBare && !at.bare || !isConfig && !isLog || w.rules.keep.Match(item.Path) != "" {
		return
	}
	content := string(w.tree.Head(item.Path, item.Size))
	clean := secrets.WithoutCredentials(content, isConfig)
	if clean == content {
		return
	}
	item.Content, item.Size = append([]byte{}, clean...), int64(len(clean))
	w.Lists.SkippedSecret = append(w.Lists.SkippedSecret,
		format.Skipped{Path: item.Path, Reason: "packed without the credentials that it holds"})
}
