package web

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/console/internal/patch"
)

// A page of a diff ends with the file that brings it to one of these. A longer file goes on over several pages.
const linesPerPage, filesPerPage = 1200, 50

// A fileList is a diff: all its files by name, and one page of them in full.
type fileList struct {
	All, Shown     []file
	Added, Removed int
	// Previous and Next are the addresses of the pages beside this one, if there are any.
	Previous, Next string
	Page, Pages    int
	// Commentable says that a line's number opens the message box.
	Commentable bool
}

type file struct {
	reports.File
	// Checkout is the branch that the file is on, if the diff is of several.
	Checkout string
	// Key is the id of its element, and Link the address of that.
	Key, Link string
	Hunks     []patch.Hunk
	// Note says what is not shown of it.
	Note string
	// Part counts from 1 up to Parts, the number of pages that the file is on.
	Part, Parts int
}

// listFiles returns the page of files that the request asks for.
func (s *Site) listFiles(files []file, r *http.Request) fileList {
	address := func(page int) string {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(page))
		return s.base + r.URL.EscapedPath() + "?" + query.Encode()
	}
	list := fileList{All: files}
	var parts []file
	var starts []int
	var lines int
	var link string
	for i := range files {
		f := &files[i]
		sum := sha256.Sum256([]byte(f.Checkout + "\x00" + f.Path))
		f.Key = "f" + hex.EncodeToString(sum[:6])
		rows := patch.CountRows(f.Patch)
		f.Parts = max(1, (rows+linesPerPage-1)/linesPerPage)
		for f.Part = 1; f.Part <= f.Parts; f.Part++ {
			if len(parts) == 0 || lines >= linesPerPage || len(parts)-starts[len(starts)-1] >= filesPerPage {
				starts, lines = append(starts, len(parts)), 0
				link = address(len(starts))
			}
			if f.Part == 1 {
				f.Link = link + "#" + f.Key
			}
			lines += min(linesPerPage, rows-(f.Part-1)*linesPerPage)
			parts = append(parts, *f)
		}
		list.Added, list.Removed = list.Added+f.Added, list.Removed+f.Removed
	}
	if len(files) == 0 {
		return list
	}

	asked, _ := strconv.Atoi(r.FormValue("page"))
	list.Pages = len(starts)
	list.Page = min(max(asked, 1), list.Pages)
	list.Shown = parts[starts[list.Page-1]:append(starts, len(parts))[list.Page]]
	if list.Page > 1 {
		list.Previous = address(list.Page - 1)
	}
	if list.Page < list.Pages {
		list.Next = address(list.Page + 1)
	}
	for i := range list.Shown {
		shown := &list.Shown[i]
		shown.parse(&s.patches)
		if shown.Part == 1 {
			files[slices.IndexFunc(files, func(f file) bool { return f.Key == shown.Key })].Link = "#" + shown.Key
		}
	}
	return list
}

func (f *file) parse(cache *patchCache) {
	var err error
	f.Hunks, err = cache.parse(f.Path, f.Patch)
	f.Hunks = patch.Slice(f.Hunks, (f.Part-1)*linesPerPage, f.Part*linesPerPage)
	switch {
	case err != nil:
		f.Note = "This diff cannot be shown: " + err.Error()
	case f.Binary:
		f.Note = "This is a binary file."
	case f.Part < f.Parts:
		f.Note = "This file continues on the next page."
	case f.Truncated:
		f.Note = "The rest of this file's diff is too large to show."
	case f.Hunks == nil && f.Note == "":
		f.Note = "No line has changed."
	}
	// A file that becomes a program, or a link, changes in a way that its lines do not show.
	for line := range strings.Lines(f.Patch) {
		if strings.HasPrefix(line, "new mode ") ||
			strings.HasPrefix(line, "new file mode ") && !strings.Contains(line, "100644") {
			f.Note = strings.TrimSpace(f.Note + " It has the " + strings.TrimSpace(line) + ".")
		}
	}
}

// A patchCache keeps patches that were parsed, since a page is rendered again at each call of any agent.
type patchCache struct {
	mu    sync.Mutex
	hunks map[[2]string][]patch.Hunk
	bytes int
}

func (c *patchCache) parse(name, text string) ([]patch.Hunk, error) {
	const maxBytes = 2 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	key := [2]string{name, text}
	if hunks, ok := c.hunks[key]; ok {
		return hunks, nil
	}
	hunks, err := patch.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if c.hunks == nil || c.bytes > maxBytes {
		c.hunks, c.bytes = map[[2]string][]patch.Hunk{}, 0
	}
	c.hunks[key], c.bytes = hunks, c.bytes+len(text)
	return hunks, nil
}
