package tools

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/search/walk"
	"github.com/lds/lds/sdk"
)

type findArgs struct {
	Pattern     string   `json:"pattern" desc:"The glob that files must match, such as *.go or src/**"`
	Path        string   `json:"path,omitempty" desc:"The folder to look in; default: all"`
	Exclude     []string `json:"exclude,omitempty" desc:"The globs of files and folders to leave out"`
	NewestFirst bool     `json:"newest_first,omitempty" desc:"Whether to list the latest changed files first"`
	withIgnored
	pageArgs
	inDir
}

func findFiles() sdk.Tool {
	return sdk.Tool{
		Name:        "find_files",
		Description: "Find files by a glob, at any depth.",
		Effect:      sdk.Read,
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
	limit := in.needed()
	if in.NewestFirst {
		limit = math.MaxInt
	}
	found, omitted, err := walk.Find(c.ctx, c.session, start, options, limit, in.NewestFirst)
	if err != nil {
		return fileList{}, c.Explain(in.Path, err)
	}
	if in.NewestFirst {
		slices.SortStableFunc(found, func(a, b walk.Found) int { return cmp.Compare(b.Modified, a.Modified) })
	}
	paths := make([]string, min(len(found), in.needed()))
	for i := range paths {
		paths[i] = found[i].Path
	}
	p := page{
		Skipped: omitted.Unreadable[:min(len(omitted.Unreadable), 20)],
		Notes:   omitted.Notes(len(paths) == 0, "set ignored to include them"),
	}
	if len(paths) == 0 && in.Pattern != "" && !strings.ContainsAny(in.Pattern, "*/.") {
		p.Notes = append(p.Notes, "a glob matches a whole name, and case matters; for a part of one, put * on both sides")
	}
	paths = cutPage(c, paths, in.pageArgs, &p)
	return fileList{paths, p}, nil
}
