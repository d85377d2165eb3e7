package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

const codeNoBook = "no_book_selected"

// selection is the file that holds the slug of the owner's selected book.
func selection(s *sdk.Session) store.File[string] {
	return store.File[string]{Path: filepath.Join(s.StateDir, "outline", s.Owner+".json"), Version: 1}
}

// remember selects a book, and forgets what owners selected long ago.
func remember(s *sdk.Session, slug string) error {
	const keep = 90 * 24 * time.Hour
	file := selection(s)
	dir := filepath.Dir(file.Path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keep {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return file.Write(slug)
}

// inBook is the argument that names a book in place of the selected one.
type inBook struct {
	Book string `json:"book,omitempty" desc:"A slug, or a number from outline_shelf; default: the selected book"`
}

func (in inBook) volume(s *sdk.Session) (shelf.Volume, error) {
	if in.Book != "" {
		return shelf.Find(in.Book)
	}
	slug, err := selection(s).Read()
	if err != nil {
		return shelf.Volume{}, err
	}
	if slug == "" {
		return shelf.Volume{}, sdk.Errorf(codeNoBook,
			"No book selected. Give book, or call outline_select_book; outline_shelf lists the books")
	}
	return shelf.Open(slug)
}

func (in inBook) read(s *sdk.Session) (shelf.Volume, *book.Book, error) {
	v, err := in.volume(s)
	if err != nil {
		return v, nil, err
	}
	b, err := v.Read()
	return v, b, err
}

// edit applies change to the book, and returns what change has to say.
func (in inBook) edit(
	ctx context.Context,
	s *sdk.Session,
	change func(*book.Book) (string, error),
) (text string, err error) {
	v, err := in.volume(s)
	if err != nil {
		return "", err
	}
	receipt, err := v.Edit(ctx, func(b *book.Book) (err error) {
		text, err = change(b)
		return err
	})
	return text + remarks(receipt), err
}

func remarks(r shelf.Receipt) (text string) {
	if r.Backup != 0 {
		text = fmt.Sprintf("\nThe book as it was is snapshot %d.", r.Backup)
	}
	if r.Warning != nil {
		text += warning(fmt.Errorf("the change is saved, but not its history: %w", r.Warning))
	}
	return text
}

// warning returns a last line for a result that is good in spite of err.
func warning(err error) string {
	if err == nil {
		return ""
	}
	return "\n[WARNING] " + err.Error()
}

// optionalNode returns the node that find gives for ref, or nil for no ref.
func optionalNode(find func(string) (*book.Node, error), ref string) (*book.Node, error) {
	if ref == "" {
		return nil, nil
	}
	return find(ref)
}
