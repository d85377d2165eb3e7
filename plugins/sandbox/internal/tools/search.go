package tools

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/search"
	"github.com/lds/lds/plugins/sandbox/internal/search/match"
	"github.com/lds/lds/plugins/sandbox/internal/search/walk"
	"github.com/lds/lds/sdk"
)

// maxResults bounds a page, and maxFound all pages up to the one that is asked for.
// They bound the memory of a search, so lines of context take their share.
const maxResults, maxFound = 20_000, 500_000

// fileChoice is the arguments that say which files are searched.
type fileChoice struct {
	Path    string   `json:"path,omitempty" desc:"The folder or file to search; default: all"`
	Include []string `json:"include,omitempty" desc:"The globs of the files to search, such as *.go"`
	Exclude []string `json:"exclude,omitempty" desc:"The globs of files and folders to leave out"`
	withIgnored
	inEncoding
	inDir
}

type withIgnored struct {
	Ignored bool `json:"ignored,omitempty" desc:"Whether to take in what git ignores"`
}

type queryArgs struct {
	Query string `json:"query" min:"1" desc:"The text or regular expression to find"`
	Regex bool   `json:"regex,omitempty" desc:"Whether query is a regular expression, in RE2 syntax"`
}

type searchArgs struct {
	queryArgs
	CaseSensitive bool          `json:"case_sensitive,omitempty" desc:"Whether upper and lower case must match"`
	Multiline     bool          `json:"multiline,omitempty" desc:"Whether a match may span several lines"`
	Output        search.Output `json:"output,omitempty" enum:"matches,files,count" desc:"What to list: matching lines (default), file names, or counts"`
	ContextLines  int           `json:"context_lines,omitempty" min:"0" max:"50" desc:"How many lines to show around each match"`
	pageArgs
	fileChoice
}

func searchFiles() sdk.Tool {
	return sdk.Tool{
		Name:        "search_files",
		Description: "Search the text of files, like rg.",
		Effect:      sdk.Read,
		Lean:        true,
		Core:        true,
		More:        "Narrow the search with path or include, or lower context_lines.",
		Handler:     handle(searchText),
	}
}

func (in searchArgs) compile() (q search.Query, err error) {
	if strings.Contains(in.Query, "\n") && !in.Multiline {
		const problem = "the query has a line break, and a match lies within one line; set multiline"
		return q, sdk.Errorf(sdk.CodeInvalidArgument, problem)
	}
	if in.Output == search.Matches && in.Offset > maxFound/(1+in.ContextLines) {
		const problem = "offset can be at most %d here; narrow the search with path or include"
		return q, sdk.Errorf(sdk.CodeInvalidArgument, problem, maxFound/(1+in.ContextLines))
	}
	q = search.Query{Multiline: in.Multiline, Output: in.Output, Context: in.ContextLines, Limit: in.needed()}
	if in.Output == search.Counts {
		q.Limit = math.MaxInt // for the total
	}
	q.Pattern, err = match.Compile(withLF(in.Query), match.Options{Regex: in.Regex, CaseSensitive: in.CaseSensitive})
	return q, err
}

// withLF returns a query as the files' text is matched, which is with LF for CRLF.
func withLF(query string) string { return strings.ReplaceAll(query, "\r\n", "\n") }

func searchText(c call, in searchArgs) (sdk.PlainTexter, error) {
	in.Output = cmp.Or(in.Output, search.Matches)
	in.MaxResults = min(in.MaxResults, maxResults/(1+in.ContextLines))
	query, err := in.compile()
	if err != nil {
		return nil, err
	}
	found, isFolder, err := c.search(in.fileChoice, query)
	if err != nil {
		return nil, err
	}
	p := page{Skipped: found.Skipped, Notes: found.Notes()}
	if len(found.Files) == 0 {
		p.Notes = append(p.Notes, in.hints(query.Pattern.NamesLineBreak() && !in.Multiline)...)
	}
	switch in.Output {
	case search.Files:
		return c.fileList(found, in.pageArgs, p), nil
	case search.Counts:
		return c.countList(found, in.pageArgs, p), nil
	}
	var matches []search.Match
	for _, file := range found.Files {
		matches = append(matches, file.Matches...)
	}
	if slices.ContainsFunc(matches, func(m search.Match) bool { return !utf8.ValidString(m.Text) }) {
		p.Notes = append(p.Notes, "bytes that are not UTF-8 are shown as U+FFFD; to read them, name the encoding")
	}
	matches = cutPage(c, matches, in.pageArgs, &p)
	return matchList{Matches: matches, page: p, inOneFile: !isFolder}, nil
}

// hints names the arguments that a query which found nothing may have needed.
func (in queryArgs) hints(needsMultiline bool) []string {
	looksLikeRegex := func(sign string) bool { return strings.Contains(in.Query, sign) }
	switch {
	case needsMultiline:
		return []string{"a match lies within one line unless multiline is set"}
	case !in.Regex && slices.ContainsFunc([]string{"|", ".*", ".+", `\`, "^"}, looksLikeRegex):
		return []string{"the query was taken as plain text; for a regex, set regex"}
	case in.Regex && strings.Contains(in.Query, `\|`):
		return []string{`\| is a plain bar in RE2; for alternatives, write |`}
	}
	return nil
}

// search runs q on the file or the folder that in names.
func (c call) search(in fileChoice, q search.Query) (found *search.Result, isFolder bool, err error) {
	if q.Encoding, err = text.ParseEncoding(in.Encoding); err != nil {
		return nil, false, err
	}
	start, err := c.readable(in.Path)
	if err != nil {
		return nil, false, err
	}
	info, err := start.Lstat()
	if err != nil {
		return nil, false, c.Explain(in.Path, err)
	}
	if !info.IsDir() {
		found, err = search.InFile(c.ctx, start, c.Shown(start.Abs()), q)
		return found, false, err
	}
	q.Walk = walk.Options{Base: c.Dir, GitIgnore: !in.Ignored, Include: in.Include, Exclude: in.Exclude}
	found, err = search.InFolder(c.ctx, c.session, start, q)
	return found, true, err
}
