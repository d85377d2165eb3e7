package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/export"
	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

const maxImport = 64 << 20

// output is the arguments that all exports share.
type output struct {
	Format    string `json:"format" enum:"markdown,json" default:"markdown" desc:"markdown to read, or json to import again"`
	Overwrite bool   `json:"overwrite,omitempty" desc:"Replace a file that has other content"`
}

func (o output) extension() string {
	if o.Format == "json" {
		return ".json"
	}
	return ".md"
}

func (o output) render(b *book.Book, top *book.Node, placeholders bool) ([]byte, error) {
	if o.Format == "json" {
		return export.JSON(b, top)
	}
	return export.Markdown(b, top, placeholders), nil
}

// target returns the place for data, unless writing it would lose something.
func (o output) target(scope *files.Scope, name string, data []byte) (files.Path, error) {
	p, err := scope.Resolve(name, files.Write)
	if err != nil {
		return p, err
	}
	if filepath.Dir(p.Abs()) == roots.Real(shelf.Dir()) {
		return p, sdk.Errorf(sdk.CodePathNotAllowed,
			"%s is on the shelf, where it could be taken for a book; choose another output_dir", p)
	}
	if _, err := p.Lstat(); o.Overwrite || errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	if old, err := p.ReadAll(int64(len(data))); err != nil || !bytes.Equal(old, data) {
		return p, sdk.Errorf(sdk.CodeAlreadyExists, "%s already exists; set overwrite to replace it", p)
	}
	return p, nil
}

type fileArgs struct {
	inBook
	output
	Filename string `json:"filename,omitempty" desc:"The file's name; default: from the title"`
}

// recordExport makes the writing of the named files one undo step. If that replaces
// a file, finish returns the lines that tell the agent so.
func recordExport(ctx context.Context, s *sdk.Session, names ...string) (finish func() string) {
	scope, run := files.NewScope(ctx, s), sdk.Run{Dir: s.Root}
	for _, name := range names {
		// A name that is refused will not be written.
		if p, err := scope.Resolve(name, files.Write); err == nil {
			run.Paths = append(run.Paths, p.Abs())
		}
	}
	if run.Paths == nil {
		return func() string { return "" }
	}
	end := sdk.RecordRun(ctx, s, run)
	return func() string {
		changes := end()
		replaces := func(change sdk.Change) bool { return change.Kind != "added" }
		if changes.CannotUndo == nil && !slices.ContainsFunc(changes.Changed, replaces) {
			return ""
		}
		return changes.Lines()
	}
}

// write exports a subtree, or the whole book. The result is lead and the file's path.
func (in fileArgs) write(
	ctx context.Context, s *sdk.Session, lead, dir, subtree string, placeholders bool,
) (sdk.Noted, error) {
	if strings.ContainsAny(in.Filename, `/\`) || strings.Contains(in.Filename, "..") {
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument,
			`the filename %q has /, \ or .. in it; name the folder with output_dir`, clip.Line(in.Filename, 200))
	}
	b, top, err := tocArgs{inBook: in.inBook, SubtreeRoot: subtree}.subtree(s)
	if err != nil {
		return sdk.Noted{}, err
	}
	title := b.Title
	if top != nil {
		title = b.Number(top) + "_" + top.Title
	}
	data, err := in.render(b, top, placeholders)
	if err != nil {
		return sdk.Noted{}, err
	}
	name := filepath.Join(dir, cmp.Or(in.Filename, export.FileStem(title)+in.extension()))
	p, err := in.target(files.NewScope(ctx, s), name, data)
	if err != nil {
		return sdk.Noted{}, err
	}
	finish := recordExport(ctx, s, name)
	err = p.Write(bytes.NewReader(data), 0)
	return sdk.Noted{Value: lead + p.Abs(), Note: finish()}, err
}

type checklistArgs struct {
	fileArgs
	SubtreeRoot         string `json:"subtree_root,omitempty" desc:"Only this node and those below it. Its position such as 2-3, its UUID, or part of its title"`
	OutputDir           string `json:"output_dir" default:"." desc:"The folder to write in, from the root"`
	IncludePlaceholders bool   `json:"include_placeholders" default:"true" desc:"Show the blanks to fill in"`
}

func checklist(ctx context.Context, s *sdk.Session, in checklistArgs) (sdk.Noted, error) {
	return in.write(ctx, s, "Checklist exported to: ", in.OutputDir, in.SubtreeRoot, in.IncludePlaceholders)
}

type dumpArgs struct {
	fileArgs
	OutputDir string `json:"output_dir" desc:"The folder to write in, from the root"`
}

func dump(ctx context.Context, s *sdk.Session, in dumpArgs) (sdk.Noted, error) {
	return in.write(ctx, s, "Book dumped to: ", in.OutputDir, "", true)
}

type importArgs struct {
	inBook
	FilePath string `json:"file_path" desc:"A JSON export, from the root"`
}

func importBook(ctx context.Context, s *sdk.Session, in importArgs) (text string, err error) {
	v, err := in.volume(s)
	if err != nil {
		return "", err
	}
	data, err := files.ReadFile(ctx, s, in.FilePath, maxImport)
	if err != nil {
		return "", err
	}
	tree, err := export.Parse(data)
	if err != nil {
		return "", err
	}
	receipt, err := v.Overwrite(ctx, "before import", func(b *book.Book) error {
		err := tree.Replace(b)
		text = fmt.Sprintf("Imported '%s': %d nodes", b.Title, b.Len())
		return err
	})
	return text + remarks(receipt), err
}
