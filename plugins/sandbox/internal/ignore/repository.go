package ignore

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// maxIndex bounds the list of a repository's tracked files, in bytes.
const maxIndex = 256 << 20

// A repository is what git knows that bears on ignoring. The zero value is a
// folder outside git. Where git cannot answer, the ignore files alone decide.
type repository struct {
	excludesFile string
	ignoreCase   bool
	// tracked returns the index's paths, sorted. It runs git on first need.
	tracked func() []string
}

func openRepository(ctx context.Context, s *sdk.Session, checkout roots.Checkout) *repository {
	r := &repository{
		excludesFile: filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), roots.Abs("", "~/.config")), "git", "ignore"),
		tracked:      sync.OnceValue(func() []string { return trackedFiles(ctx, s, checkout) }),
	}
	query := git.Plumbing(checkout.Path, "config", "--null", "--get-regexp", `^core\.(excludesfile|ignorecase)$`)
	config, _ := git.Output(ctx, s, query, 1<<20)
	for setting := range strings.SplitSeq(config, "\x00") {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			r.excludesFile = roots.Abs(checkout.Path, value)
		case "core.ignorecase":
			r.ignoreCase = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
		}
	}
	return r
}

// tracks reports whether the index has rel, or a file inside it.
func (r *repository) tracks(rel string) bool {
	if r.tracked == nil {
		return false
	}
	paths := r.tracked()
	if _, found := slices.BinarySearch(paths, rel); found {
		return true
	}
	i, _ := slices.BinarySearch(paths, rel+"/")
	return i < len(paths) && strings.HasPrefix(paths[i], rel+"/")
}

// lastIndex keeps the index that was listed last, until git rewrites it.
var lastIndex struct {
	sync.Mutex
	file  os.FileInfo
	paths []string
}

func trackedFiles(ctx context.Context, s *sdk.Session, checkout roots.Checkout) []string {
	file, err := os.Stat(filepath.Join(checkout.GitDir, "index"))
	if err != nil {
		return nil
	}
	lastIndex.Lock()
	defer lastIndex.Unlock()
	last := lastIndex.file
	if last != nil && os.SameFile(last, file) && last.ModTime().Equal(file.ModTime()) && last.Size() == file.Size() {
		return lastIndex.paths
	}
	listed, err := git.Output(ctx, s, git.Plumbing(checkout.Path, "ls-files", "-z"), maxIndex)
	if err != nil {
		return nil
	}
	lastIndex.file, lastIndex.paths = file, strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")
	return lastIndex.paths
}
