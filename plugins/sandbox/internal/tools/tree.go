package tools

import (
	"github.com/lds/lds/plugins/sandbox/internal/search/walk"
	"github.com/lds/lds/sdk"
)

type treeArgs struct {
	Path             string   `json:"path,omitempty" desc:"The folder to list; default: the top one"`
	MaxDepth         int      `json:"max_depth" default:"4" min:"1" desc:"How many levels of folders to list"`
	MaxEntries       int      `json:"max_entries" default:"1000" min:"1" desc:"The most files and folders to list"`
	RespectGitignore bool     `json:"respect_gitignore" default:"true" desc:"Whether to leave out what git ignores"`
	Exclude          []string `json:"exclude,omitempty" desc:"The globs of files and folders to leave out"`
	inDir
}

type treeResult struct {
	Path    string   `json:"path"`
	Entries []string `json:"entries"`
	// Truncated says that max_entries left some out.
	Truncated bool `json:"truncated"`
	// Skipped names folders that could not be read.
	Skipped []string `json:"skipped,omitempty"`
	// Notes tell why there are no entries.
	Notes []string `json:"notes,omitempty"`
}

func tree() sdk.Tool {
	return sdk.Tool{
		Name:        "tree",
		Description: "List paths under a folder. Folders end in /.",
		Effect:      sdk.Read,
		Lean:        true,
		Listed:      sdk.NotInCodeProfile,
		More:        "Name a subfolder as path, or lower max_depth.",
		Handler:     handle(listTree),
	}
}

func listTree(c call, in treeArgs) (out treeResult, err error) {
	p, err := c.readable(in.Path)
	if err != nil {
		return out, err
	}
	options := walk.Options{Base: c.Dir, MaxDepth: in.MaxDepth, GitIgnore: in.RespectGitignore, Exclude: in.Exclude}
	omitted, err := walk.Walk(c.ctx, c.session, p, options, func(e walk.Entry) bool {
		out.Truncated = len(out.Entries) == in.MaxEntries
		if !out.Truncated {
			out.Entries = append(out.Entries, e.WithSlash())
		}
		return !out.Truncated
	})
	out.Path, out.Skipped = c.Shown(p.Abs()), omitted.Unreadable
	out.Notes = omitted.Notes(len(out.Entries) == 0, "set respect_gitignore to false to include them")
	return out, c.Explain(in.Path, err)
}
