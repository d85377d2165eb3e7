package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk/roots"
)

// Places of caches, from a home folder.
var (
	// GoBuildCache is read through package gocache, and so needs no links.
	GoBuildCache = cacheFolder + "/go-build"
	pnpmStore    = dataFolder + "/pnpm/store"
)

const (
	goModules     = "go/pkg/mod"
	gradleModules = ".gradle/caches/modules-2"
	// WarmFolder is where code with a mounted home sees the user's caches, whose usual paths are its own.
	WarmFolder = "/run/lds/warm"
	// warmingTime bounds what one cache can add to a project's first run.
	warmingTime = 5 * time.Second
)

// A cache is one of the user's, from which the project's own starts warm.
type cache struct {
	place string
	// markers are the files of a project that show that it uses the cache.
	markers string
	// entries, if set, returns what a marker file with the given text needs, from the top of the user's cache.
	// Otherwise all of the cache is taken, once.
	entries func(text, users string) []string
	// links reports whether an entry is never changed in place, so that a link to it will do. Others are copied.
	links func(name string, isDir bool) bool
}

// atDepth links the entries that lie so many folders deep.
func atDepth(depth int) func(string, bool) bool {
	return func(name string, isDir bool) bool { return isDir && strings.Count(name, "/") == depth }
}

func allFiles(_ string, isDir bool) bool { return !isDir }

func endingIn(endings ...string) func(string, bool) bool {
	return func(name string, isDir bool) bool { return !isDir && slices.Contains(endings, filepath.Ext(name)) }
}

var caches = []cache{
	{place: GoBuildCache},
	{place: gradleModules},
	{goModules, "go.sum go.work.sum", goEntries, func(name string, isDir bool) bool {
		return !isDir || strings.Contains(filepath.Base(name), "@v")
	}},
	{".npm/_cacache", "package-lock.json npm-shrinkwrap.json", npmEntries, allFiles},
	{".cargo/registry", "Cargo.lock", cargoEntries, endingIn(".crate")},
	{cacheFolder + "/yarn", "yarn.lock", nil, atDepth(1)},
	{".yarn/berry/cache", "yarn.lock", nil, allFiles},
	{pnpmStore, "pnpm-lock.yaml", nil, func(string, bool) bool { return false }},
	{".cache/node/corepack", "package.json", nil, atDepth(2)},
	{cacheFolder + "/node-gyp", "package.json", nil, atDepth(0)},
	{cacheFolder + "/ms-playwright", "package.json pyproject.toml", nil, func(name string, isDir bool) bool {
		return isDir && name[0] != '.'
	}},
	{cacheFolder + "/pip", "pyproject.toml requirements.txt setup.py", nil, allFiles},
	{".cache/uv", "uv.lock pyproject.toml requirements.txt", uvEntries, func(name string, isDir bool) bool {
		return isDir && strings.HasPrefix(name, "archive-") && strings.Count(name, "/") == 1
	}},
	{".m2/repository", "pom.xml", nil, endingIn(".jar", ".pom", ".zip", ".war")},
	{".m2/wrapper/dists", "mvnw", nil, atDepth(1)},
	{".gradle/wrapper/dists", "gradlew", nil, func(name string, isDir bool) bool {
		return strings.Count(name, "/") == 2 && (isDir || strings.HasSuffix(name, ".zip"))
	}},
}

func (h *Home) hasCache(place string) bool { return exists(h.user.Path(place)) }

// Warm returns the path under which the code can read one of the user's caches.
func (h *Home) Warm(place string) string {
	if h.Mounted {
		return filepath.Join(WarmFolder, place)
	}
	return roots.Real(h.user.Path(place))
}

// Caches returns the user's caches, which the code must be able to read.
func (h *Home) Caches() (all []Mapping) {
	for _, c := range caches {
		isUsed := c.markers == "" || h.record.Stamps["uses "+c.place] != ""
		if isUsed && h.hasCache(c.place) {
			all = append(all, Mapping{h.Warm(c.place), h.user.Path(c.place)})
		}
	}
	return all
}

// GoModules returns the mount that puts the project's module cache where the user has moved theirs to, if they have.
// Go's build cache knows a package by its path, so under another one each dependency would be compiled again.
func (h *Home) GoModules() (Mapping, bool) {
	path := h.user.Path(goModules)
	isMoved := path != filepath.Join(h.user.Home, goModules)
	return Mapping{path, filepath.Join(h.Dir, goModules)}, h.Mounted && isMoved && exists(path)
}

// warmCaches gives each cache what the project's marker files call for, if they or the user's cache are new.
func (h *Home) warmCaches(top, dir string) {
	if top == "" {
		return
	}
	folders := h.packageFolders(top)
	if rest, inside := strings.CutPrefix(dir, top+"/"); inside && !slices.Contains(folders, rest) {
		folders = append(folders, rest)
	}
	for _, c := range caches {
		users := h.user.Path(c.place)
		if c.markers == "" || !exists(users) {
			continue
		}
		for _, folder := range folders {
			for marker := range strings.FieldsSeq(c.markers) {
				if path := filepath.Join(top, folder, marker); exists(path) {
					h.warm(c, users, path, filepath.Join(folder, marker))
				}
			}
		}
	}
}

func (h *Home) warm(c cache, users, markerPath, markerName string) {
	uses := "uses " + c.place
	// A cache that the user has emptied is a new folder, and the links into the old one lead nowhere.
	isNew := h.record.Stamps[uses] != identityOf(users)
	if isNew && h.record.Stamps[uses] != "" {
		h.removeDeadLinks(c.place, users)
	}
	h.record.Stamps[uses] = identityOf(users)
	deadline := time.Now().Add(warmingTime)
	switch {
	case c.entries == nil && isNew:
		h.mirror(c, users, ".", deadline)
	case c.entries != nil && h.changed(c.place+" for "+markerName, markerPath, users):
		for _, name := range c.entries(readFile(markerPath), users) {
			if filepath.IsLocal(name) {
				h.mirror(c, users, filepath.Clean(name), deadline)
			}
		}
	}
}

// mirror gives the project's cache the entry name of the user's, and what is below it. It replaces nothing.
func (h *Home) mirror(c cache, users, name string, deadline time.Time) {
	source, own := filepath.Join(users, name), filepath.Join(c.place, name)
	info, err := os.Lstat(source)
	if name == "." {
		info, err = os.Stat(source)
	}
	if err != nil || time.Now().After(deadline) {
		return
	}
	isLinked := name != "." && c.links(name, info.IsDir())
	if info.IsDir() && !isLinked {
		entries, _ := os.ReadDir(source)
		for _, entry := range entries {
			h.mirror(c, users, filepath.Join(name, entry.Name()), deadline)
		}
		return
	}
	if _, err := h.root.Lstat(own); err == nil {
		return
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(source)
		if rest, inside := strings.CutPrefix(target, users+"/"); inside {
			target = h.Path(filepath.Join(c.place, rest))
		}
		h.Link(own, target)
	case isLinked:
		h.Link(own, filepath.Join(h.Warm(c.place), name))
	case info.Mode().IsRegular():
		if file, err := os.Open(source); err == nil {
			_ = h.write(own, file, info.Mode().Perm()|0o200) // the kernel shares the blocks where it can
			_ = file.Close()
		}
	}
}

func (h *Home) removeDeadLinks(place, users string) {
	_ = fs.WalkDir(h.root.FS(), place, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 && !exists(users+name[len(place):]) {
			_ = h.root.Remove(name)
		}
		return nil
	})
}
