package tools

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/sdk/sdktest"
)

func TestTheLimitCoversAWholeResult(t *testing.T) {
	const limit = 100_000
	texts := func(count, size int) (contents []mcp.Content) {
		for range count {
			contents = append(contents, &mcp.TextContent{Text: strings.Repeat("x", size)})
		}
		return contents
	}
	one := func(content mcp.Content) []mcp.Content { return []mcp.Content{content} }
	resource := func(r mcp.ResourceContents) []mcp.Content { return one(&mcp.EmbeddedResource{Resource: &r}) }
	image := func(size int) []mcp.Content { return one(&mcp.ImageContent{Data: make([]byte, size)}) }
	huge, summary := strings.Repeat("x", 3<<20), one(&mcp.TextContent{Text: "the summary"})

	for name, c := range map[string]struct {
		contents []mcp.Content
		want     []string
		media    int
	}{
		"a text at the limit": {contents: texts(1, limit)},
		"a large image":       {contents: image(3 << 20), media: 4 << 20},
		"many texts":          {contents: texts(100, 50_000), want: []string{"of 100 blocks, 49 are cut and 51 left out"}},
		"many empty texts":    {contents: texts(20_000, 0), want: []string{"of 20000 blocks, 0 are cut"}},
		"a text resource": {
			contents: append(resource(mcp.ResourceContents{URI: "file:///a", Text: huge}), summary...),
			want:     []string{"file:///a", "truncated: 3145728 bytes total", "the summary", "1 are cut and 0 left out"},
		},
		"a binary resource": {
			contents: append(resource(mcp.ResourceContents{Blob: []byte(huge)}), summary...),
			want:     []string{"the summary", "0 are cut and 1 left out"},
		},
		"a long link": {contents: one(&mcp.ResourceLink{URI: huge}), want: []string{"1 left out"}},
		"many images": {contents: slices.Repeat(image(3<<20), 3), want: []string{"2 left out"}, media: 4 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			blocks, err := fitBlocks(c.contents, limit)
			sdktest.Must(t, err)
			var all bytes.Buffer
			for _, b := range blocks {
				all.Write(b)
			}
			sdktest.Contains(t, all.String(), c.want...)
			sdktest.Equal(t, strings.Contains(all.String(), "Ask for less"), c.want != nil)
			if size := all.Len() - c.media; size < 0 || size > limit+500 {
				t.Errorf("the result has %d bytes", all.Len())
			}
		})
	}
}
