package tools

import (
	"regexp"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/search"
	"github.com/lds/lds/plugins/sandbox/internal/search/match"
	"github.com/lds/lds/sdk"
)

const (
	replaceTool = "replace_in_files"
	// maxReplacedFiles bounds the files of one call.
	maxReplacedFiles = 20_000
	// maxFilesNamed bounds the files that a result in plain text names.
	maxFilesNamed = 20
)

type replaceArgs struct {
	queryArgs
	Replacement string `json:"replacement" desc:"The text to put in; with regex, $1 is the first group"`
	DryRun      bool   `json:"dry_run,omitempty" desc:"Whether to show the diff and change nothing"`
	fileChoice
}

type replaceResult struct {
	Replacements int  `json:"replacements"`
	DryRun       bool `json:"dry_run,omitempty"`
	batchResult
	// Notes tell what was left out, where that may explain the result.
	Notes []string `json:"notes,omitempty"`

	replaced edit.Tally
}

// PlainText shows the diff only for a dry run, since sed prints nothing at all.
func (r replaceResult) PlainText() string {
	notes := bracketed("", r.Notes)
	summary := counted(r.Replacements, "replacement") + " in " + counted(len(r.Files)+r.MoreFiles, "file")
	if r.DryRun {
		return r.changes() + r.replaced.String() + summary + "\n" + notes + "dry run: nothing changed"
	}
	var names []string
	for _, file := range r.Files[:min(len(r.Files), maxFilesNamed)] {
		names = append(names, oneLine(file.Path))
	}
	if len(r.Files) > maxFilesNamed {
		names = append(names, "…")
	}
	if len(names) > 0 {
		summary += ": " + strings.Join(names, ", ")
	}
	return r.replaced.String() + summary + "\n" + notes + r.line()
}

func replaceInFiles() sdk.Tool {
	return sdk.Tool{
		Name:        replaceTool,
		Description: "Replace every match in many files. Case matters.",
		Effect:      sdk.Write,
		Handler:     handle(replaceMatches),
	}
}

var sedGroup = regexp.MustCompile(`\\[1-9]`)

func replaceMatches(c call, in replaceArgs) (out replaceResult, err error) {
	pattern, err := match.Compile(withLF(in.Query), match.Options{Regex: in.Regex, CaseSensitive: true})
	if err != nil {
		return out, err
	}
	sub := edit.Substitution{
		Matcher: pattern.NewMatcher(c.ctx), With: match.Plain(withLF(in.Replacement)), Multiline: pattern.NamesLineBreak(),
	}
	if in.Regex {
		if sub.With, err = pattern.Template(withLF(in.Replacement)); err != nil {
			return out, err
		}
	}
	query := search.Query{Pattern: pattern, Multiline: sub.Multiline, Output: search.Files, Limit: maxReplacedFiles + 1}
	found, _, err := c.search(in.fileChoice, query)
	if err != nil {
		return out, err
	}
	names, err := filesToChange(found)
	if err != nil {
		return out, err
	}
	encoding, _ := text.ParseEncoding(in.Encoding) // the search has checked it
	done, err := c.change(replaceTool).Substitute(names, encoding, sub, in.DryRun)
	out = replaceResult{
		DryRun:      in.DryRun,
		batchResult: newBatchResult(done),
		Notes:       found.Notes(),
		replaced:    done.Replaced,
	}
	for _, file := range done.Files {
		out.Replacements += file.Replacements
	}
	if len(names) == 0 {
		out.Notes = append(out.Notes, in.hints(false)...)
	} else if len(done.Files) == 0 {
		out.Notes = append(out.Notes, "each match is already what the replacement would make it")
	} else if pattern.Regexp().NumSubexp() > 0 && sedGroup.MatchString(in.Replacement) {
		out.Notes = append(out.Notes, `a \1 in the replacement is written as it is; for a group, write $1`)
	}
	return out, err
}

// filesToChange returns the files that were found, unless there may be others.
func filesToChange(found *search.Result) (names []string, _ error) {
	if len(found.Files) > maxReplacedFiles {
		const problem = "nothing was changed: over %d files match; narrow the call with path or include"
		return nil, sdk.Errorf(sdk.CodeTooLarge, problem, maxReplacedFiles)
	}
	if len(found.Skipped) > 0 {
		const problem = "nothing was changed, since this could not be searched: %s. Put it in exclude"
		return nil, sdk.Errorf(sdk.CodeIO, problem, found.Skipped[0])
	}
	for _, file := range found.Files {
		name := file.Path
		if name[0] == '~' {
			name = "./" + name // or it might stand for the home folder
		}
		names = append(names, name)
	}
	return names, nil
}
