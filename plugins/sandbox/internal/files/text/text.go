// Package text reads parts of text files in bounded memory, whatever their size
// and encoding, and changes them without damage.
//
// A byte order mark is honoured, and no other encoding is guessed: bytes that are not UTF-8 show as U+FFFD.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// The error codes for a file that is not text, and for text that its encoding rules out.
const (
	CodeBinary   = "binary_file"
	CodeEncoding = "unsupported_encoding"
)

// BOM is the byte order mark, in UTF-8.
const BOM = "\uFEFF"

// sniffLen is how much of a file tells whether it is text, as in git.
const sniffLen = 8000

// IsText reports whether decoded content that begins with head is text.
func IsText(head []byte) bool { return bytes.IndexByte(head[:min(len(head), sniffLen)], 0) < 0 }

func checkText(name string, head []byte) error {
	if IsText(head) {
		return nil
	}
	return sdk.Errorf(CodeBinary, "%s is a binary file: it holds NUL bytes. For a picture, use read_image. "+
		"For UTF-16 with no byte order mark, set encoding to utf-16le or utf-16be", name)
}

// A File is an open text file.
type File struct {
	file *os.File
	// head is the first bytes, and for a small file all of them.
	head     []byte
	Info     os.FileInfo
	Encoding Encoding
}

// Open opens a text file of any size.
func Open(p files.Path, e Encoding) (*File, error) {
	file, info, err := p.Open()
	if err != nil {
		return nil, err
	}
	f := &File{file: file, Info: info}
	if err := f.sniff(p.String(), e); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) sniff(name string, e Encoding) error {
	if f.Info.IsDir() {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder, not a regular file; use list_files", name)
	}
	f.head = make([]byte, min(f.Info.Size(), sniffLen))
	n, err := f.file.ReadAt(f.head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	f.head, f.Encoding = f.head[:n], e.For(f.head[:n])
	if f.Encoding.Converts() {
		return checkText(name, []byte(f.Encoding.Decode(f.head)))
	}
	return checkText(name, f.head)
}

// Close closes the file.
func (f *File) Close() { _ = f.file.Close() }

// Raw returns a reader of the file's bytes.
func (f *File) Raw() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.Info.Size()) }

// Bytes returns all of the file's bytes.
func (f *File) Bytes() ([]byte, error) {
	if int64(len(f.head)) == f.Info.Size() {
		return f.head, nil
	}
	data := make([]byte, f.Info.Size())
	n, err := f.file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// Text returns a reader of the file's text, without its byte order mark.
func (f *File) Text() io.Reader {
	text := bufio.NewReaderSize(f.Encoding.Reader(f.Raw()), chunk)
	if start, _ := text.Peek(len(BOM)); string(start) == BOM {
		_, _ = text.Discard(len(BOM))
	}
	return text
}

// End returns the last bytes of the file's text, at most limit of them, and
// whether there are more before.
func (f *File) End(limit int) (end string, more bool, err error) {
	from := f.Text()
	if size := f.Info.Size(); !f.Encoding.Converts() && size > int64(limit+len(BOM)) {
		from, more = io.NewSectionReader(f.file, size-int64(limit), int64(limit)), true
	}
	var kept []byte
	for buffer := make([]byte, chunk); err == nil; {
		var n int
		n, err = from.Read(buffer)
		kept = append(kept, buffer[:n]...)
		if len(kept) > limit {
			kept, more = kept[len(kept)-limit:], true
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return string(kept), more, err
}

// UsesCRLF reports whether most of text's lines end in CRLF.
func UsesCRLF(text string) bool { return 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") }
