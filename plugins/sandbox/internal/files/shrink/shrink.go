// Package shrink makes an image small enough for a model to accept.
//
// It scales down one of over 8,000 pixels a side or 5 MB, and refuses one of over 150 million pixels.
package shrink

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"math"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/lds/lds/sdk"
)

const (
	// Models refuse an image with more than maxSide pixels on a side, or maxEncoded bytes in base64.
	maxSide, maxEncoded = 8000, 5_000_000
	// maxPixels bounds the memory that decoding takes.
	maxPixels = 150_000_000
	// scaledPixels is more than a model looks at, so a scaled image need have no more.
	scaledPixels = 12_000_000
)

// A Picture is an image file's content.
type Picture struct {
	MIMEType string
	Data     []byte
	// Note tells how it was scaled, if it was.
	Note string
}

func (p Picture) fitsInBytes() bool { return base64.StdEncoding.EncodedLen(len(p.Data)) <= maxEncoded }

// Fit returns p as it is if a model would accept it, and otherwise a smaller copy.
func Fit(ctx context.Context, p Picture) (Picture, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(p.Data))
	if p.fitsInBytes() && (err != nil || max(config.Width, config.Height) <= maxSide) {
		return p, nil
	}
	width, height := float64(config.Width), float64(config.Height)
	if width*height > maxPixels {
		const problem = "it has %dx%d pixels, and at most %d million can be scaled down"
		return p, sdk.Errorf(sdk.CodeTooLarge, problem, config.Width, config.Height, maxPixels/1_000_000)
	}
	original, _, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil {
		return p, sdk.Errorf(sdk.CodeTooLarge, "it is too large for a model, and cannot be decoded to scale it: %w", err)
	}
	for factor := min(1, maxSide/max(width, height), math.Sqrt(scaledPixels/(width*height))); ; factor *= 0.7 {
		size := image.Rect(0, 0, max(1, int(width*factor)), max(1, int(height*factor)))
		smaller, err := encode(scale(original, size), p.MIMEType != "image/jpeg")
		if err != nil || smaller.fitsInBytes() {
			smaller.Note = fmt.Sprintf("The file has %dx%d pixels and %d bytes. It is shown at %dx%d, as %s.",
				config.Width, config.Height, len(p.Data), size.Dx(), size.Dy(), smaller.MIMEType)
			return smaller, err
		}
		if err := ctx.Err(); err != nil {
			return p, err
		}
	}
}

// scale returns the image at the given size, on white. It goes by halves, since
// one larger step of this quick method would drop thin lines.
func scale(from image.Image, size image.Rectangle) *image.RGBA {
	for {
		step := size.Union(image.Rect(0, 0, from.Bounds().Dx()/2, from.Bounds().Dy()/2))
		to := image.NewRGBA(step)
		draw.Draw(to, step, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(to, step, from, from.Bounds(), draw.Over, nil)
		if step == size {
			return to
		}
		from = to
	}
}

// encode returns a JPEG or, if lossless is set and it fits, a PNG, which keeps text sharp.
func encode(pixels image.Image, lossless bool) (Picture, error) {
	var out bytes.Buffer
	if lossless {
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, pixels)
		if p := (Picture{MIMEType: "image/png", Data: out.Bytes()}); err != nil || p.fitsInBytes() {
			return p, err
		}
		out.Reset()
	}
	err := jpeg.Encode(&out, pixels, &jpeg.Options{Quality: 85})
	return Picture{MIMEType: "image/jpeg", Data: out.Bytes()}, err
}
