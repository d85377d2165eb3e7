package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is how many links one path may pass, as on Linux.
const maxLinks = 40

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
	if rest, ok := strings.CutPrefix(name, dir+"/"); ok {
		name = strings.TrimLeft(rest, "/") // dir has no link to look for
	}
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
		r.links = append(r.links, next)
		if len(r.links) > maxLinks {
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
