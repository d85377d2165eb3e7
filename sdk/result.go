package sdk

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"strings"

	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/internal/jsonfit"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Content is a result given block by block, for images and for results that
// come from another MCP server. It is never cut.
//
// Some clients show only Blocks, and others only Structured when it is
// present, so each must be complete.
type Content struct {
	Blocks []Block
	// Structured is a JSON object, or nil.
	Structured json.RawMessage
	IsError    bool
}

// Noted is a result with a remark that its own shape has no room for, such as
// a bare list of which more exists. The note follows as a second text block.
type Noted struct {
	// Value is treated as any other result.
	Value any
	// Note may be empty. It is cut to the session's output limit.
	Note string
}

// A PlainTexter is a result, or the Details of an [Error], that has a text form.
// The code profile sends that text in place of the JSON. Shape it like the
// output of a program that models know, and leave out nothing that they need.
type PlainTexter interface {
	PlainText() string
}

// A Block is one MCP content block, as JSON.
type Block json.RawMessage

// TextBlock returns a block of text.
func TextBlock(text string) Block {
	block, _ := json.Marshal(map[string]string{"type": "text", "text": text})
	return block
}

// ImageBlock returns a block that holds an image file's bytes.
func ImageBlock(mimeType string, data []byte) Block {
	block, _ := json.Marshal(map[string]any{"type": "image", "mimeType": mimeType, "data": data})
	return block
}

// Marshal encodes v as the sdk encodes a result: compactly, without HTML
// escaping, and with nil slices and maps as empty ones.
func Marshal(v any) ([]byte, error) { return jsonfit.Marshal(v) }

func (t *Tool) result(out any, s *Session) *pluginv1.Result {
	limit := s.MaxOutput
	if t.OwnOutputLimit || limit <= 0 {
		limit = math.MaxInt
	}
	hint := cmp.Or(t.More, "Ask for less, or raise max_output with session_start.")
	if most := int(s.wire.GetResultLimit()); most > 0 {
		limit, hint = min(limit, most), cmp.Or(t.More, "Ask for less.")
	}
	if texter, ok := out.(PlainTexter); ok && s.wire.GetWantsText() {
		out = texter.PlainText()
	}
	if value := reflect.ValueOf(out); value.Kind() == reflect.String {
		out = value.String() // a type of string can have a text form, and is text without it too
	}
	switch out := out.(type) {
	case *Noted:
		if out != nil {
			return t.result(*out, s)
		}
	case *Content:
		if out != nil {
			return t.result(*out, s)
		}
	case Noted:
		result := t.result(out.Value, s)
		result.Note = strings.TrimSpace(result.GetNote() + "\n" + validText(clip.String(out.Note, limit)))
		return result
	case string:
		if len(out) > limit {
			out = clip.String(out, limit) + "\n\n[" + hint + "]"
		}
		return &pluginv1.Result{Outcome: &pluginv1.Result_Text{Text: validText(out)}}
	case Content:
		content := &pluginv1.Content{StructuredJson: out.Structured, IsError: out.IsError}
		for _, block := range out.Blocks {
			content.BlocksJson = append(content.BlocksJson, block)
		}
		return &pluginv1.Result{Outcome: &pluginv1.Result_Content{Content: content}}
	}
	data, err := Marshal(out)
	if err != nil {
		return errorResult(Errorf(CodeInternal, "%s returned a result that is not JSON: %w", t.Name, err))
	}
	data, note := jsonfit.Fit(data, limit, hint)
	return &pluginv1.Result{Outcome: &pluginv1.Result_Json{Json: data}, Note: note}
}

func errorResult(err error) *pluginv1.Result {
	// Messages and details often quote arguments, which can be of any size.
	const maxMessage, maxDetails = 16 << 10, 32 << 10
	e := AsError(err)
	wire := &pluginv1.Error{Code: e.Code, Message: validText(clip.String(e.Message, maxMessage))}
	if details, err := Marshal(e.Details); err == nil && e.Details != nil {
		wire.DetailsJson, _ = jsonfit.Fit(details, maxDetails, "")
	}
	if texter, ok := e.Details.(PlainTexter); ok {
		wire.DetailsText = validText(clip.String(texter.PlainText(), maxDetails))
	}
	return &pluginv1.Result{Outcome: &pluginv1.Result_Error{Error: wire}}
}

// validText makes s fit for a protobuf string.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func validTexts(texts []string) []string {
	valid := make([]string, len(texts))
	for i, text := range texts {
		valid[i] = validText(text)
	}
	return valid
}
