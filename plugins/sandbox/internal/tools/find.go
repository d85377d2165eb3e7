package tools

import (
	"cmp"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/walk"
	"github.com/lds/lds/sdk"
)

type findArgs struct {
	Pattern     string   `json:"pattern" desc:"Like *.go or src/**"`
	Path        string   `json:"path,omitempty" desc:"The folder"`
	Exclude     []string `json:"exclude,omitempty" desc:"Globs"`
	NewestFirst bool     `json:"newest_first,omitempty" desc:"Sort by mtime"`
	withIgnored
	pageArgs
	inDir
}

func findFiles() sdk.Tool {
	return sdk.Tool{
		Name:        "find_files",
		Description: "Find files by a glob, at any depth.",
		Effect:      sdk.Read,
		Lean:        true,
		Core:        true,
		Handler:     handle(findByName),
	}
}

func findByName(c call, in findArgs) (fileList, error) {
	start, err := c.readable(in.Path)
	if err != nil {
		return fileList{}, err
	}
	in.MaxResults = min(in.MaxResults, maxFound)
	options := walk.Options{
		Base: c.Dir, GitIgnore: !in.Ignored, Include: []string{in.Pattern}, Exclude: in.Exclude, WildcardsNameFiles: true,
	}
	var paths []string
	modified := map[string]int64{}
	omitted, err := walk.Walk(c.ctx, c.session, start, options, func(e walk.Entry) bool {
		if e.Type.IsDir() {
			return true
		}
		paths = append(paths, e.Path)
		if in.NewestFirst {
			info, _ := e.Stat() // a file that has just gone comes last
			modified[e.Path] = info.Modified
		}
		return in.NewestFirst || len(paths) < in.needed()
	})
	if err != nil {
		return fileList{}, c.Explain(in.Path, err)
	}
	if in.NewestFirst {
		slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(modified[b], modified[a]) })
	}
	p := page{
		Skipped: omitted.Unreadable[:min(len(omitted.Unreadable), 20)],
		Notes:   omitted.Notes(len(paths) == 0, "set ignored to include them"),
	}
	paths = cutPage(c, paths, in.pageArgs, &p, lineSize)
	return fileList{paths, p}, nil
}
