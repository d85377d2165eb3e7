package prepare

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// maxManifest bounds, in bytes, a manifest that is searched for paths.
const maxManifest = 1 << 20

var (
	// manifestName matches the names of the files in which projects declare their dependencies.
	manifestName = regexp.MustCompile(`^(?:go\.(?:mod|sum|work)|Cargo\.toml|package\.json|.*[.-]lock(?:b|\.\w+)?|` +
		`npm-shrinkwrap\.json|pnpm-workspace\.yaml|[tj]sconfig.*\.json|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|` +
		`.*requirements.*\.(?:txt|in)|Gemfile|.*\.gemspec|composer\.json|mix\.exs|pubspec\.yaml|Podfile|Package\.swift|` +
		`pom\.xml|(?:settings|build)\.gradle(?:\.kts)?|CMakeLists\.txt|build\.zig\.zon|.*\.(?:cs|fs)proj)$`)
	lockName = regexp.MustCompile(`[.-]lock(?:b|\.\w+)?$`)
	// upwardPath matches a path that begins by going up, as far as its first name.
	upwardPath = regexp.MustCompile(`(?:\.\./)+\w[\w.@+-]*`)
)

// Manifests are the tracked files of a checkout that say what it depends on, and its symbolic links.
type Manifests struct {
	checkout *git.Repo
	files    []git.TrackedFile
}

// FindManifests reads the checkout's index.
func FindManifests(ctx context.Context, checkout *git.Repo) (Manifests, error) {
	files, err := checkout.TrackedFiles(ctx)
	files = slices.DeleteFunc(files, func(f git.TrackedFile) bool {
		return !f.Link && !manifestName.MatchString(path.Base(f.Path))
	})
	return Manifests{checkout: checkout, files: files}, err
}

// Fingerprint returns a text that changes whenever one of the files does.
func (m Manifests) Fingerprint() string { return store.Key(fmt.Sprint(m.files)) }

// LinkNeighbours makes each folder beside the Source that the manifests name, as
// in `replace lib => ../lib`, appear beside the checkout too. It returns notes on those that cannot.
func (m Manifests) LinkNeighbours(source Source) []string {
	var unreachable []string
	for _, outside := range m.outsidePaths() {
		original, link := filepath.Join(source.Path, outside), filepath.Join(m.checkout.Path, outside)
		if _, err := os.Stat(original); err != nil || roots.Real(link) == roots.Real(original) {
			continue
		}
		// Only the worktrees folder is lds's to write, and the project's own name must not lead to another checkout.
		folder := filepath.Dir(link)
		ours := folder == filepath.Dir(m.checkout.Path) && folder != source.session.Root && original != source.Path
		if ours {
			_ = os.Symlink(original, link) // another agent may have made it just now
		}
		if roots.Real(link) != roots.Real(original) {
			unreachable = append(unreachable, outside)
		}
	}
	return noteOn(`The project depends on %s, which a worktree cannot reach by that path. With worktrees_dir = ".." `+
		"under [git] in lds's config, the user can have worktrees made beside the project.", unreachable)
}

// outsidePaths returns the paths outside the checkout that the manifests name, from its top and up to their first name.
func (m Manifests) outsidePaths() []string {
	var found []string
	for _, file := range m.files {
		// A lock file repeats its packages' paths, each from that package's folder and not from its own.
		if !file.Link && lockName.MatchString(file.Path) {
			continue
		}
		for _, written := range upwardPath.FindAllString(m.read(file), -1) {
			if fromTop := path.Join(path.Dir(file.Path), written); strings.HasPrefix(fromTop, "../") {
				found = append(found, fromTop)
			}
		}
	}
	return git.Union(found)
}

// read returns the text of a manifest, or where a link leads.
func (m Manifests) read(file git.TrackedFile) string {
	name := filepath.Join(m.checkout.Path, file.Path)
	if file.Link {
		target, _ := os.Readlink(name)
		return target
	}
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
		return ""
	}
	text, _ := os.ReadFile(name) // what cannot be read names nothing
	return string(text)
}
