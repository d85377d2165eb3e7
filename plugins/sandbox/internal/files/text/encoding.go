package text

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// An Encoding is how a file's bytes stand for text. The zero value is UTF-8,
// for want of any other word. Nothing is ever guessed.
type Encoding struct {
	// Name is empty unless the agent, or a byte order mark, has given it.
	Name string
	// codec is nil for UTF-8, whose bytes pass as they are, valid or not.
	codec encoding.Encoding
}

// NameEncoding is the advice for a file that is not UTF-8.
const NameEncoding = "give its encoding, such as windows-1252 or shift_jis, in the argument encoding"

// ParseEncoding reads the argument encoding, which may be empty.
func ParseEncoding(name string) (Encoding, error) {
	if strings.TrimSpace(name) == "" {
		return Encoding{}, nil
	}
	codec, err := htmlindex.Get(name)
	if err != nil {
		codec, err = htmlindex.Get(strings.NewReplacer("-", "", "_", "").Replace(name))
	}
	if err != nil || codec == encoding.Replacement {
		return Encoding{}, sdk.Errorf(sdk.CodeInvalidArgument, "encoding %q is not known; use a name from the WHATWG "+
			"standard, such as utf-8, utf-16le, windows-1252, shift_jis, euc-kr or gbk", clip.Line(name, 100))
	}
	name, _ = htmlindex.Name(codec)
	if codec == unicode.UTF8 {
		codec = nil
	}
	return Encoding{Name: name, codec: codec}, nil
}

// For returns the Encoding of a file that begins with head. A byte order mark overrides e.
func (e Encoding) For(head []byte) Encoding {
	switch {
	case bytes.HasPrefix(head, []byte{0xFF, 0xFE}):
		return Encoding{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte{0xFE, 0xFF}):
		return Encoding{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	case e.codec != nil && bytes.HasPrefix(head, []byte(BOM)):
		return Encoding{Name: "utf-8"}
	}
	return e
}

// Converts reports whether e is other than UTF-8.
func (e Encoding) Converts() bool { return e.codec != nil }

// Reader returns the text of r, as UTF-8.
func (e Encoding) Reader(r io.Reader) io.Reader {
	if e.codec == nil {
		return r
	}
	return e.codec.NewDecoder().Reader(r)
}

// Decode returns the text of data. A byte order mark stays, as U+FEFF.
func (e Encoding) Decode(data []byte) string {
	if e.codec != nil {
		data, _ = e.codec.NewDecoder().Bytes(data) // it gives U+FFFD for what is invalid
	}
	return string(data)
}

// Encode returns the bytes of text, or names a character that e lacks.
func (e Encoding) Encode(text string) (string, error) {
	if e.codec == nil {
		return text, nil
	}
	data, err := e.codec.NewEncoder().String(text)
	if err == nil {
		return data, nil
	}
	for _, r := range text {
		if _, err := e.codec.NewEncoder().String(string(r)); err != nil {
			return "", sdk.Errorf(CodeEncoding, "%s has no way to write %q (%U)", e.Name, r, r)
		}
	}
	return "", sdk.Errorf(CodeEncoding, "the text cannot be written in %s: %w", e.Name, err)
}

// A Document is a file's text, to be changed and written back with every other byte as it was.
type Document struct {
	Text     string
	Encoding Encoding
	// Unknown means that the file is not UTF-8, and nobody has said what it is.
	// Text then holds its bytes, and only ASCII can safely be found in it or added.
	Unknown bool
}

// NewDocument returns the Document of the file name, which holds data.
func NewDocument(name string, data []byte, e Encoding) (Document, error) {
	e = e.For(data)
	doc := Document{Text: e.Decode(data), Encoding: e, Unknown: e.Name == "" && !utf8.Valid(data)}
	if err := checkText(name, []byte(doc.Text[:min(len(doc.Text), sniffLen)])); err != nil {
		return doc, err
	}
	if again, err := e.Encode(doc.Text); e.Converts() && (err != nil || again != string(data)) {
		return doc, sdk.Errorf(CodeEncoding, "%s has bytes that would not survive being read and written as %s, "+
			"so it was left alone. Check the encoding; an edit in ASCII needs none", name, e.Name)
	}
	return doc, nil
}

// CheckChange refuses to turn an Unknown document into after, if that could damage
// it. Lines may come and go whole. Within a line, only ASCII may change, and not
// straight after another byte, of whose character it could be the second half.
func (d Document) CheckChange(after string) error {
	if !d.Unknown {
		return nil
	}
	known := map[string]bool{}
	for run := range foreignRuns(d.Text) {
		known[run] = true
	}
	for run := range foreignRuns(after) {
		if !known[run] {
			return sdk.Errorf(CodeEncoding, "the file is not UTF-8, so this change could damage it; %s", NameEncoding)
		}
	}
	return nil
}

// foreignRuns yields each run of bytes that are not ASCII, with the bytes in and
// after it that could belong to the same characters.
func foreignRuns(text string) func(yield func(string) bool) {
	const firstTrailByte = '0'
	return func(yield func(string) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && (text[end] >= utf8.RuneSelf ||
				end > start && text[end-1] >= utf8.RuneSelf && text[end] >= firstTrailByte) {
				end++
			}
			if end > start && !yield(text[start:end]) {
				return
			}
			start = max(start, end-1)
		}
	}
}

// IsASCII reports whether text means the same in all encodings but UTF-16.
func IsASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
