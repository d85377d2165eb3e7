package git

import (
	"context"
	"strings"
)

// maxFilePatch bounds the patch of one file, in bytes.
const maxFilePatch = 512 << 10

// A FileDiff is how one file differs between two states.
type FileDiff struct {
	Change
	Added   int  `json:"added"`
	Removed int  `json:"removed"`
	Binary  bool `json:"binary,omitempty"`
	// Patch is a unified diff, with git's header. Truncated says that its end, or all of it, is left out.
	Patch     string `json:"patch"`
	Truncated bool   `json:"truncated,omitempty"`
}

var changeKinds = map[byte]string{'A': "new", 'M': "modified", 'D': Deleted, 'R': "renamed", 'T': "typechange"}

// Diff compares two commits or trees, which may be the Trial's own, file by file.
func (t *Trial) Diff(ctx context.Context, checkout *Repo, from, to string, withPatches bool) ([]FileDiff, error) {
	if !checkout.Exists(".") {
		checkout = t.repo
	}
	diff := func(options ...string) (string, error) {
		args := Between(from, to).args(nil, append(options, "--find-renames")...)
		return checkout.output(ctx, command{args: args, env: t.env()})
	}
	out, err := diff("--raw", "--numstat", "-z")
	if err != nil {
		return nil, err
	}
	files := parseFileDiffs(out)
	if !withPatches {
		return files, nil
	}
	if out, err = diff("--patch"); err != nil {
		return nil, err
	}
	for i := range files {
		length := patchLength(out)
		if files[i].Kind == "typechange" { // git shows it as a deletion and an addition
			length += patchLength(out[length:])
		}
		files[i].Patch, out = out[:length], out[length:]
		if length > maxFilePatch {
			head := files[i].Patch[:maxFilePatch]
			files[i].Patch, files[i].Truncated = head[:strings.LastIndexByte(head, '\n')+1], true
		}
	}
	return files, nil
}

// parseFileDiffs reads the output of --raw --numstat -z, which lists the files twice in one order.
func parseFileDiffs(out string) (files []FileDiff) {
	for strings.HasPrefix(out, ":") {
		var record string
		var file FileDiff
		record, out, _ = strings.Cut(out, "\x00")
		file.Kind = changeKinds[(record + " ")[strings.LastIndexByte(record, ' ')+1]]
		if file.Kind == "renamed" {
			file.OldPath, out, _ = strings.Cut(out, "\x00")
		}
		file.Path, out, _ = strings.Cut(out, "\x00")
		files = append(files, file)
	}
	for i, stat := range parseNumstat(out) {
		if i < len(files) {
			files[i].Added, files[i].Removed, files[i].Binary = stat.Added, stat.Deleted, stat.Binary
		}
	}
	return files
}

// patchLength returns where the second file's patch begins. No line of a file's content can look like a header.
func patchLength(patches string) int {
	if i := strings.Index(patches, "\ndiff --git "); i >= 0 {
		return i + 1
	}
	return len(patches)
}
