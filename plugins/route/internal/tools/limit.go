package tools

import (
	"fmt"
	"sort"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const (
	// maxMedia bounds the bytes of a result's images and sounds. A model does
	// not read them as text, so they do not count toward the session's limit.
	maxMedia = 5 << 20
	// minShare is the least that a text is cut to. Below it, later blocks are left out.
	minShare = 2000
	// framing is allowed on top of the limit, for the JSON around a lone text.
	framing = 32
	// markerSize is about what clip puts in the middle of a text.
	markerSize = 80
)

// A block is a part of a result, and what it costs.
type block struct {
	content mcp.Content
	// text is the part that can be cut, if there is one.
	text *string
	// fixed counts the rest of its JSON, and media the bytes of an image or a sound.
	fixed, media int
}

func measure(content mcp.Content) (block, error) {
	b := block{content: content, text: new(string)}
	data := new([]byte)
	switch content := content.(type) {
	case *mcp.TextContent:
		b.text = &content.Text
	case *mcp.EmbeddedResource:
		if content.Resource != nil {
			b.text = &content.Resource.Text
		}
	case *mcp.ImageContent:
		data = &content.Data
	case *mcp.AudioContent:
		data = &content.Data
	}
	text, media := *b.text, *data
	*b.text, *data = "", nil
	rest, err := content.MarshalJSON()
	*b.text, *data = text, media
	b.fixed, b.media = len(rest), len(media)
	return b, err
}

// fitBlocks returns contents as blocks that keep to limit together. The longest
// texts are cut first. A block that still does not fit is left out, and a last
// block says what was done.
func fitBlocks(contents []mcp.Content, limit int) (fitted []sdk.Block, err error) {
	blocks := make([]block, len(contents))
	for i, content := range contents {
		blocks[i], err = measure(content)
		if err != nil {
			return nil, err
		}
	}
	room, mediaRoom := limit+framing, maxMedia
	share := fairShare(blocks, room)
	cut, leftOut := 0, 0
	for _, b := range blocks {
		kept := min(len(*b.text), share, max(room-b.fixed, min(minShare, limit/2)))
		if b.fixed+kept > room || b.media > mediaRoom {
			leftOut++
			continue
		}
		room, mediaRoom = room-b.fixed-kept, mediaRoom-b.media
		if kept < len(*b.text) {
			*b.text = clip.String(*b.text, max(0, kept-markerSize))
			cut++
		}
		encoded, err := b.content.MarshalJSON()
		if err != nil {
			return nil, err
		}
		fitted = append(fitted, encoded)
	}
	if cut+leftOut > 0 {
		fitted = append(fitted, sdk.TextBlock(fmt.Sprintf(
			"[The result is over the limit of %d bytes, and %d MiB of images: of %d blocks, %d are cut and %d left out. "+
				"Ask for less, or raise max_output with session_start.]",
			limit, maxMedia>>20, len(blocks), cut, leftOut,
		)))
	}
	return fitted, nil
}

// fairShare returns the most bytes that each text can keep, for all blocks to fit in room.
func fairShare(blocks []block, room int) int {
	tooMuch := sort.Search(room+1, func(share int) bool {
		total := 0
		for _, b := range blocks {
			if b.fixed <= room { // any other is left out
				total += b.fixed + min(len(*b.text), share)
			}
		}
		return total > room
	})
	return max(tooMuch-1, min(minShare, room/2))
}
