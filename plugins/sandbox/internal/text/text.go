// Package text reads parts of text files in bounded memory, whatever their size.
package text

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// The error codes for a file that is not text.
const (
	CodeBinary   = "binary_file"
	CodeEncoding = "unsupported_encoding"
)

// BOM is UTF-8's byte order mark.
const BOM = "\uFEFF"

// sniffLen is how much of a file tells whether it is text, as in git.
const sniffLen = 8000

// IsText reports whether a file that begins with head is text.
func IsText(head []byte) bool {
	return !isUTF16(head) && bytes.IndexByte(head[:min(len(head), sniffLen)], 0) < 0
}

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte{0xFF, 0xFE}) || bytes.HasPrefix(head, []byte{0xFE, 0xFF})
}

// Check says why the file p, which begins with head, is not text, or returns nil.
func Check(p files.Path, head []byte) error {
	switch {
	case IsText(head):
		return nil
	case isUTF16(head):
		return sdk.Errorf(CodeEncoding, "%s is UTF-16 text, which lds does not decode; convert it to UTF-8 first", p)
	}
	return sdk.Errorf(
		CodeBinary,
		"%s is a binary file (or UTF-16 with no byte order mark): it holds NUL bytes. For a picture, use read_image",
		p,
	)
}

// ReadAll returns all of a text file of at most limit bytes.
func ReadAll(p files.Path, limit int) ([]byte, error) {
	data, err := p.ReadAll(int64(limit))
	if err == nil {
		return data, Check(p, data)
	}
	if sdk.AsError(err).Code != sdk.CodeTooLarge {
		return nil, err
	}
	f, notText := Open(p)
	if notText != nil {
		return nil, notText
	}
	_ = f.Close()
	return nil, sdk.Errorf(
		sdk.CodeTooLarge,
		"%w (LOCALMCP_MAX_FILE). It can still be searched, and read in parts with start_line and end_line",
		err,
	)
}

// A File is an open text file, without its byte order mark.
type File struct {
	*io.SectionReader
	io.Closer
}

// Open opens a text file of any size.
func Open(p files.Path) (File, error) {
	f, info, err := p.Open()
	if err != nil {
		return File{}, err
	}
	start, err := sniff(p, f, info)
	if err != nil {
		_ = f.Close()
		return File{}, err
	}
	return File{io.NewSectionReader(f, start, info.Size()-start), f}, nil
}

// sniff returns the offset at which the text starts.
func sniff(p files.Path, f *os.File, info os.FileInfo) (int64, error) {
	if info.IsDir() {
		return 0, sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder, not a regular file; use list_files", p)
	}
	head := make([]byte, min(info.Size(), sniffLen))
	n, err := f.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return int64(len(head) - len(bytes.TrimPrefix(head, []byte(BOM)))), Check(p, head[:n])
}
