package tools

import (
	"fmt"
	"net/http"

	"github.com/lds/lds/plugins/sandbox/internal/files/shrink"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
)

const codeNotImage = "unsupported_image"

type imageArgs struct {
	pathArgs
	inDir
}

func readImage() sdk.Tool {
	return sdk.Tool{
		Name:        "read_image",
		Description: "Look at a PNG, JPEG, GIF or WebP file.",
		Effect:      sdk.Read,
		Lean:        true,
		Handler:     handle(loadImage),
	}
}

func loadImage(c call, in imageArgs) (out sdk.Content, err error) {
	bounds, err := limits.Get(c.session)
	if err != nil {
		return out, err
	}
	p, err := c.readable(in.Path)
	if err != nil {
		return out, err
	}
	data, err := p.ReadAll(int64(bounds.MaxImage))
	if err != nil {
		if sdk.AsError(err).Code == sdk.CodeTooLarge {
			err = fmt.Errorf("%w ([sandbox] max_image); scale it down", err)
		}
		return out, c.Explain(in.Path, err)
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		shown, err := shrink.Fit(c.ctx, shrink.Picture{MIMEType: kind, Data: data})
		if err != nil {
			return out, fmt.Errorf("%s: %w", p, err)
		}
		out.Blocks = []sdk.Block{sdk.ImageBlock(shown.MIMEType, shown.Data)}
		if shown.Note != "" {
			out.Blocks = append(out.Blocks, sdk.TextBlock(shown.Note))
		}
		return out, nil
	default:
		return out, sdk.Errorf(codeNotImage, "%s is not a PNG, JPEG, GIF or WebP image: its content looks like %s", p, kind)
	}
}
