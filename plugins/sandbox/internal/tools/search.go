package tools

import (
	"github.com/lds/lds/plugins/sandbox/internal/search"
	"github.com/lds/lds/sdk"
)

// maxResults bounds the memory of a search. Lines of context take their share.
const maxResults = 20_000

type searchArgs struct {
	Query         string   `json:"query" min:"1" max:"10000"`
	Path          string   `json:"path" default:"."`
	Regex         bool     `json:"regex,omitempty" desc:"RE2 syntax"`
	CaseSensitive bool     `json:"case_sensitive,omitempty"`
	Include       []string `json:"include,omitempty" max:"100" desc:"Globs, such as *.go"`
	Exclude       []string `json:"exclude,omitempty" max:"100"`
	ContextLines  int      `json:"context_lines,omitempty" min:"0" max:"50"`
	MaxResults    int      `json:"max_results" default:"100" min:"1"`
	inDir
}

func searchFiles() sdk.Tool {
	return sdk.Tool{
		Name:        "search_files",
		Description: "Find lines that match text or a regex, in the text files that git does not ignore.",
		Effect:      sdk.Read,
		Lean:        true,
		More:        "Narrow the search with path or include, or lower context_lines.",
		Handler: handle(func(c call, in searchArgs) (search.Result, error) {
			pattern, err := search.Compile(in.Query, in.Regex, in.CaseSensitive)
			if err != nil {
				return search.Result{}, err
			}
			p, err := c.readable(in.Path)
			if err != nil {
				return search.Result{}, err
			}
			return search.Run(c.ctx, c.session, p, search.Query{
				Pattern:    pattern,
				Include:    in.Include,
				Exclude:    in.Exclude,
				Context:    in.ContextLines,
				MaxResults: min(in.MaxResults, maxResults/(1+in.ContextLines)),
			})
		}),
	}
}
