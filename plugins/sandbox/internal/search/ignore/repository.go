package ignore

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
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
		excludesFile: userGitDir() + "/ignore",
		tracked:      sync.OnceValue(func() []string { return trackedFiles(ctx, s, checkout) }),
	}
	for setting := range strings.SplitSeq(readConfig(ctx, s, checkout), "\x00") {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			r.excludesFile = roots.Abs(checkout.Path, value)
		case "core.ignorecase":
			r.ignoreCase = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
		}
	}
	return r
}

func userGitDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), roots.Abs("", "~/.config")), "git")
}

// lastConfig keeps git's last answer while its usual config files are unchanged.
// It is kept only briefly, since those may include others.
var lastConfig struct {
	sync.Mutex
	stamps [4]disk.Stamp
	asked  time.Time
	text   string
}

// readConfig returns the settings that bear on ignoring, as `git config --null` prints them.
func readConfig(ctx context.Context, s *sdk.Session, checkout roots.Checkout) string {
	const lifetime = 5 * time.Second
	stamps := [4]disk.Stamp{
		disk.StampOf(checkout.CommonDir + "/config"), disk.StampOf(checkout.GitDir + "/config.worktree"),
		disk.StampOf(roots.Abs("", "~/.gitconfig")), disk.StampOf(userGitDir() + "/config"),
	}
	lastConfig.Lock()
	defer lastConfig.Unlock()
	asked := lastConfig.asked
	isRecent := func(stamp disk.Stamp) bool { return stamp.Recent(asked) }
	if stamps != lastConfig.stamps || time.Since(asked) > lifetime || slices.ContainsFunc(stamps[:], isRecent) {
		query := git.Plumbing(checkout.Path, "config", "--null", "--get-regexp", `^core\.(excludesfile|ignorecase)$`)
		lastConfig.stamps, lastConfig.asked = stamps, time.Now()
		lastConfig.text, _ = git.Output(context.WithoutCancel(ctx), s, query, 1<<20) // it fails if neither is set
	}
	return lastConfig.text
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
