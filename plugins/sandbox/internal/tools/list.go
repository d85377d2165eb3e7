package tools

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// maxListed bounds the entries of one folder.
const maxListed = 1000

type listArgs struct {
	Path string `json:"path,omitempty" desc:"The folder to list; default: the top one"`
	inDir
}

type listResult struct {
	Path      string      `json:"path"`
	Entries   []listEntry `json:"entries"`
	Truncated bool        `json:"truncated"`
}

type listEntry struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size *int64 `json:"size,omitempty"`
}

// PlainText returns the names as `ls -AF` does.
func (r listResult) PlainText() string {
	if len(r.Entries) == 0 {
		return "[the folder is empty]"
	}
	var out strings.Builder
	for _, entry := range r.Entries {
		out.WriteString(oneLine(entry.Name) + typeMarks[entry.Type] + "\n")
	}
	if r.Truncated {
		fmt.Fprintf(&out, "[only the first %d; for more, use find_files]\n", len(r.Entries))
	}
	return out.String()
}

var typeMarks = map[string]string{"directory": "/", "symlink": "@"}

func listFiles() sdk.Tool {
	return sdk.Tool{
		Name:        "list_files",
		Description: "List one folder, like ls -A.",
		Effect:      sdk.Read,
		More:        "For more, use find_files.",
		Handler:     handle(listFolder),
	}
}

func listFolder(c call, in listArgs) (out listResult, err error) {
	p, err := c.readable(in.Path)
	if err != nil && in.Path == "/" && len(c.Scope.ReadableFolders()) > 0 {
		return listReadable(c), nil
	}
	if err != nil {
		return out, err
	}
	dir, info, err := p.Open()
	if err != nil {
		return out, c.Explain(in.Path, err)
	}
	defer func() { _ = dir.Close() }()
	if !info.IsDir() {
		return out, sdk.Errorf(sdk.CodeInvalidArgument, "%s is a file, not a folder; use read_file", p)
	}
	infos, err := dir.Readdir(0)
	checkout, _ := roots.FindCheckout(p.Abs())
	infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool {
		path := filepath.Join(p.Abs(), info.Name())
		return strings.EqualFold(info.Name(), ".git") || path == checkout.CommonDir || p.Hides(path)
	})
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	out = listResult{Path: c.Shown(p.Abs()), Truncated: len(infos) > maxListed}
	for _, info := range infos[:min(len(infos), maxListed)] {
		entry := listEntry{Name: info.Name(), Type: "other"}
		switch info.Mode().Type() {
		case 0:
			entry.Type, entry.Size = "file", new(info.Size())
		case fs.ModeDir:
			entry.Type = "directory"
		case fs.ModeSymlink:
			entry.Type = "symlink"
		}
		out.Entries = append(out.Entries, entry)
	}
	return out, err
}

// listReadable stands in for a listing of /, and names the folders outside the project that can be read.
func listReadable(c call) listResult {
	out := listResult{Path: "/"}
	for _, dir := range c.Scope.ReadableFolders() {
		out.Entries = append(out.Entries, listEntry{Name: dir, Type: "directory"})
	}
	return out
}
