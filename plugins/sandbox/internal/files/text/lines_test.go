package text

import (
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func FuzzLines(f *testing.F) {
	f.Add("", uint8(0), uint8(1))
	f.Add("\n", uint8(0), uint8(2))
	f.Add("a\r\nb\n\nc", uint8(1), uint8(9))
	f.Add("a\nb", uint8(5), uint8(1))
	f.Add(strings.Repeat("x", chunk-1)+"\r\n"+strings.Repeat("y", chunk), uint8(0), uint8(2))
	f.Add(strings.Repeat(strings.Repeat("x", 1000)+"\n", 200), uint8(150), uint8(3))
	f.Fuzz(func(t *testing.T, content string, skip, count uint8) {
		var lines []string
		for line := range strings.Lines(strings.ReplaceAll(content, "\r\n", "\n")) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		from := min(int(skip), len(lines))
		want := lines[from:min(from+int(count), len(lines))]
		got, err := Lines(t.Context(), strings.NewReader(content),
			Range{Skip: int(skip), Count: int(count), Budget: len(content) + 1})
		got.Length = 0
		if err != nil || got != (Excerpt{Text: strings.Join(want, "\n"), Lines: len(want), Skipped: from}) {
			t.Errorf("Lines: got %+.100v, %v; want %.100q", got, err, want)
		}
		want = lines[max(0, len(lines)-int(count)):]
		path := t.TempDir() + "/f"
		sdktest.Must(t, os.WriteFile(path, []byte(BOM+content), 0o600))
		file, err := os.Open(path)
		sdktest.Must(t, err)
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		sdktest.Must(t, err)
		got, err = Tail(&File{file: file, Info: info}, int(count), len(content))
		if err != nil || got != (Excerpt{Text: strings.Join(want, "\n"), Lines: len(want)}) {
			t.Errorf("Tail: got %+.100v, %v; want %.100q", got, err, want)
		}
	})
}
