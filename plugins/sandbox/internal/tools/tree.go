package tools

import (
	"github.com/lds/lds/plugins/sandbox/internal/walk"
	"github.com/lds/lds/sdk"
)

type treeArgs struct {
	Path             string   `json:"path" default:"."`
	MaxDepth         int      `json:"max_depth" default:"4" min:"1"`
	MaxEntries       int      `json:"max_entries" default:"1000" min:"1"`
	RespectGitignore bool     `json:"respect_gitignore" default:"true"`
	Exclude          []string `json:"exclude,omitempty" max:"100" desc:"Globs"`
	inDir
}

type treeResult struct {
	Path    string   `json:"path"`
	Entries []string `json:"entries"`
	// Truncated says that max_entries left some out.
	Truncated bool `json:"truncated"`
	// Skipped names folders that could not be read.
	Skipped []string `json:"skipped,omitempty"`
}

func tree() sdk.Tool {
	return sdk.Tool{
		Name:        "tree",
		Description: "List paths under a folder. Folders end in /.",
		Effect:      sdk.Read,
		Lean:        true,
		More:        "Name a subfolder as path, or lower max_depth.",
		Handler:     handle(listTree),
	}
}

func listTree(c call, in treeArgs) (out treeResult, err error) {
	p, err := c.readable(in.Path)
	if err != nil {
		return out, err
	}
	out.Path = p.String()
	options := walk.Options{MaxDepth: in.MaxDepth, GitIgnore: in.RespectGitignore, Exclude: in.Exclude}
	out.Skipped, err = walk.Walk(c.ctx, c.session, p, options, func(e walk.Entry) bool {
		if out.Truncated = len(out.Entries) == in.MaxEntries; out.Truncated {
			return false
		}
		if e.Type.IsDir() {
			e.Path += "/"
		}
		out.Entries = append(out.Entries, e.Path)
		return true
	})
	return out, err
}
