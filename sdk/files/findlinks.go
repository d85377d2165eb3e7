package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	// maxFolders bounds the search for links, which takes the top folders first.
	maxFolders = 5000
	// minWatched is the number of folders below which a whole search is quick enough.
	minWatched = 50
	// watchFor is how long an unused project keeps its watches.
	watchFor = 15 * time.Minute
)

// A linkIndex is what this process knows of the links in one project. A large
// project is watched, so that a call need not look at its folders again.
type linkIndex struct {
	mu    sync.Mutex
	links map[string]bool
	// folders counts those that the last whole search listed, in the folder top.
	folders int
	top     fs.FileInfo
	// watch, if not nil, has seen all that came into those folders since.
	watch       *folderWatch
	unwatchable bool
	idle        *time.Timer
}

var linkIndexes sync.Map

// findLinks returns the routes of the links in top, outside .git and node_modules.
func findLinks(top string) (routes []route) {
	found, _ := linkIndexes.LoadOrStore(top, &linkIndex{})
	x := found.(*linkIndex)
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.catchUp(top) {
		x.rebuild(top)
	}
	for link := range x.links {
		if r, _ := trace(filepath.Dir(link), filepath.Base(link), true); len(r.links) > 0 {
			routes = append(routes, r)
		} else {
			delete(x.links, link)
		}
	}
	return routes
}

// linksNearTop returns the routes of the links in top and in its folders whose
// names start with a dot. That is where most protected names lie.
func linksNearTop(top string) []route {
	dirs := []string{top}
	for _, name := range list(top).folders {
		if strings.HasPrefix(name, ".") {
			dirs = append(dirs, filepath.Join(top, name))
		}
	}
	var links []string
	for _, dir := range dirs {
		for _, name := range list(dir).links {
			links = append(links, filepath.Join(dir, name))
		}
	}
	return routesOf(links)
}

// routesOf returns the routes of those paths that are links.
func routesOf(links []string) (routes []route) {
	for _, link := range links {
		if r, _ := trace(filepath.Dir(link), filepath.Base(link), true); len(r.links) > 0 {
			routes = append(routes, r)
		}
	}
	return routes
}

// catchUp adds what the watch has seen, and reports whether x is then complete.
func (x *linkIndex) catchUp(top string) bool {
	if x.watch == nil {
		return false
	}
	x.idle.Reset(watchFor)
	arrivals, complete := x.watch.arrivals()
	if now, err := os.Lstat(top); err != nil || !os.SameFile(now, x.top) || !complete {
		return false
	}
	for path := range arrivals {
		switch info, err := os.Lstat(path); {
		case err != nil || x.watch == nil:
		case info.Mode().Type() == fs.ModeSymlink:
			x.links[path] = true
		case info.IsDir() && isSearched(info.Name()):
			x.search(path)
		}
	}
	return x.watch != nil
}

// rebuild searches all of top. It starts to watch only the second time, so a short-lived process never does.
func (x *linkIndex) rebuild(top string) {
	x.stopWatching()
	if x.folders >= minWatched && !x.unwatchable {
		x.watch = newFolderWatch()
		x.idle = time.AfterFunc(watchFor, func() {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.stopWatching()
		})
	}
	x.links = map[string]bool{}
	x.top, _ = os.Lstat(top)
	x.folders = x.search(top)
}

func (x *linkIndex) stopWatching() {
	if x.watch != nil {
		x.idle.Stop()
		x.watch.close()
		x.watch = nil
	}
}

// search adds the links in dir, and returns how many folders it listed.
func (x *linkIndex) search(dir string) (listed int) {
	queue := []string{dir}
	for ; listed < min(len(queue), maxFolders); listed++ {
		if x.watch != nil && !x.watch.add(queue[listed]) {
			x.stopWatching()
			x.unwatchable = true
		}
		found := list(queue[listed])
		for _, name := range found.folders {
			queue = append(queue, filepath.Join(queue[listed], name))
		}
		for _, name := range found.links {
			x.links[filepath.Join(queue[listed], name)] = true
		}
	}
	return listed
}

func isSearched(folder string) bool { return folder != ".git" && folder != "node_modules" }
