package git

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A File is what a commit has at a path: a file, or a folder with its Entries.
type File struct {
	Size int64 `json:"size"`
	// Binary files have no Content.
	Binary  bool    `json:"binary,omitempty"`
	Content *string `json:"content,omitempty"`
	// Entries are names. That of a folder ends with a slash.
	Entries []string `json:"entries,omitempty"`
}

// ReadFile returns what the commit sha has at the relative path. Content
// begins at firstLine, and is cut to the session's output limit.
func (r *Repo) ReadFile(ctx context.Context, sha, path string, firstLine int) (File, error) {
	if path == "." {
		return r.readFolder(ctx, sha)
	}
	out, err := r.read(ctx, withPaths(Literal(path), "ls-tree", "-z", "--long", sha)...)
	if err != nil {
		return File{}, err
	}
	info, _, _ := strings.Cut(out, "\t")
	f := strings.Fields(info) // mode, type, object, size
	switch {
	case len(f) < 4:
		const message = "commit %s has no %s; show its folder to see what it has"
		return File{}, sdk.Errorf(sdk.CodeNotFound, message, Short(sha), path)
	case f[1] == "tree":
		return r.readFolder(ctx, f[2])
	case f[1] == "commit":
		return File{Content: new("Subproject commit " + f[2] + "\n")}, nil
	}
	var file File
	file.Size, _ = strconv.ParseInt(f[3], 10, 64)
	text := &textWindow{skip: firstLine - 1, kept: clip.NewBuffer(r.session.MaxOutput)}
	_, err = r.run(ctx, command{args: []string{"cat-file", "blob", f[2]}, stream: text})
	file.Binary = text.binary
	if file.Binary {
		return file, nil
	}
	file.Content = new(text.kept.String())
	return file, err
}

func (r *Repo) readFolder(ctx context.Context, tree string) (File, error) {
	out, err := r.read(ctx, "ls-tree", "-z", tree)
	var folder File
	for _, entry := range split(out, "\x00") {
		info, name, _ := strings.Cut(entry, "\t")
		if strings.Contains(info, " tree ") {
			name += "/"
		}
		folder.Entries = append(folder.Entries, name)
	}
	return folder, err
}

// A textWindow keeps what follows the first skip lines, and gives up at a NUL byte.
type textWindow struct {
	skip   int
	kept   *clip.Buffer
	binary bool
}

func (w *textWindow) Write(data []byte) (int, error) {
	w.binary = bytes.IndexByte(data, 0) >= 0
	if w.binary {
		return 0, errEnough
	}
	rest := data
	for w.skip > 0 {
		var whole bool
		_, rest, whole = bytes.Cut(rest, []byte("\n"))
		if !whole {
			break
		}
		w.skip--
	}
	_, err := w.kept.Write(rest)
	return len(data), err
}
