package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxLinks is how many links one path may pass, as on Linux.
	maxLinks = 40
	// maxFolders bounds the search for links, which takes the top folders first.
	maxFolders = 5000
)

// A route is how a name resolves: the links that it passes, and where it ends.
type route struct {
	links []string
	end   string
}

func (r route) stops() []string { return append(slices.Clip(r.links), r.end) }

// trace resolves name from the resolved folder dir, as the OS would if every
// missing part were a folder. So a dangling link leads to where a write would
// land. ok is false for a loop.
func trace(dir, name string, followLast bool) (r route, ok bool) {
	r.end = dir
	for rest := name; rest != ""; {
		if filepath.IsAbs(rest) {
			r.end = "/"
		}
		var part string
		part, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		rest = strings.TrimLeft(rest, "/")
		next := filepath.Join(r.end, part)
		target, err := os.Readlink(next)
		if err != nil || rest == "" && !followLast {
			r.end = next
			continue
		}
		if r.links = append(r.links, next); len(r.links) > maxLinks {
			return r, false
		}
		rest = target + "/" + rest
	}
	return r, true
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// A listing is the part of a folder that the search for links needs.
type listing struct {
	modified       time.Time
	folders, links []string
}

// listings keeps each folder's listing between calls, so that a search of an
// unchanged project costs one stat a folder.
var listings sync.Map

// findLinks returns the routes of the links in top, outside .git and node_modules.
func findLinks(top string) []route {
	var routes []route
	queue := []string{top}
	for i := 0; i < min(len(queue), maxFolders); i++ {
		found := list(queue[i])
		queue = append(queue, found.folders...)
		for _, link := range found.links {
			if r, _ := trace(queue[i], link, true); len(r.links) > 0 {
				routes = append(routes, r)
			}
		}
	}
	return routes
}

func list(dir string) listing {
	info, err := os.Lstat(dir)
	if err != nil {
		return listing{}
	}
	if kept, ok := listings.Load(dir); ok && kept.(listing).modified.Equal(info.ModTime()) {
		return kept.(listing)
	}
	found := listing{modified: info.ModTime()}
	// A coarse clock can give a second change the time of a recent one.
	settled := time.Since(found.modified) > 2*time.Second
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.Type()&fs.ModeSymlink != 0:
			found.links = append(found.links, name)
		case entry.IsDir() && name != ".git" && name != "node_modules":
			found.folders = append(found.folders, filepath.Join(dir, name))
		}
	}
	if settled && err == nil {
		listings.Store(dir, found)
	}
	return found
}
