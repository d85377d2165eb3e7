package format

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// FuzzReader mutates the tar, since few changes to the zstd around it would get past its checksum.
func FuzzReader(f *testing.F) {
	var pack bytes.Buffer
	m := Manifest{Lists: Lists{Stats: Stats{FileCount: 1, SymlinkCount: 1, DirectoryCount: 1, TotalBytes: 2}}}
	w, err := NewWriter(&pack, m, 1)
	if err != nil {
		f.Fatal(err)
	}
	defer w.Close()
	for _, e := range []Entry{
		{Kind: Dir, Path: "d"}, {Kind: File, Path: "d/\xff\n" + strings.Repeat("f", 120), Size: 2},
		{Kind: Link, Path: "l", Target: ".."},
	} {
		if err := w.Add(e, strings.NewReader("hi")); err != nil {
			f.Fatal(err)
		}
	}
	if err := w.Finish(); err != nil {
		f.Fatal(err)
	}
	seed, _ := zstd.DecodeTo(nil, pack.Bytes())
	f.Add(seed)
	f.Fuzz(func(t *testing.T, plain []byte) {
		err := walkChecked(t, zstd.EncodeTo(nil, plain))
		if err != nil && bytes.Equal(plain, seed) {
			t.Fatal(err)
		}
	})
}

// walkChecked reads a pack, and fails the test if Walk breaks a promise.
func walkChecked(t *testing.T, pack []byte) error {
	r, err := NewReader(t.Context(), bytes.NewReader(pack))
	if err != nil {
		return err
	}
	defer r.Close()
	seen, left := map[string]Kind{"": Dir}, r.Manifest.Stats.TotalBytes
	_, err = r.Walk(func(e Entry, _ io.Reader) error {
		dir, _ := Split(e.Path)
		left -= e.Size
		if left < 0 || !filepath.IsLocal(e.Path) || filepath.Clean(e.Path) != e.Path || seen[dir] != Dir ||
			seen[e.Path] != 0 {
			t.Fatalf("Walk passed on %+v", e)
		}
		seen[e.Path] = e.Kind
		return nil
	})
	return err
}
