package hub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/requests"
)

// A Reply is the outcome of a call, as the client gets it.
type Reply struct {
	// Content holds MCP blocks. Each is a TextBlock, or a plugin's json.RawMessage.
	Content           []any           `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError,omitempty"`

	// Pending has the agent's unanswered requests that the reply names.
	Pending []requests.Filed `json:"-"`
	// Repeatable says that the call did nothing but ask, so it can be made again after an answer.
	Repeatable bool `json:"-"`

	code string
	// object is the first block's text, if that is a JSON object of ours.
	object []byte
}

// A TextBlock is a block of text. go-sdk's types for results would each encode
// the text again, which is a large part of the cost of a small call.
type TextBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textBlock(text string) TextBlock { return TextBlock{Type: "text", Text: text} }

// newReply turns a plugin's result into a Reply. asText asks for a failure as plain text.
func newReply(tool catalog.Tool, result *pluginv1.Result, asText bool) Reply {
	reply, err := convert(result, asText)
	if err != nil {
		reply, _ = convert(errorResult(sdk.Errorf(supervisor.CodeUnavailable,
			"the %s plugin sent a result that is not valid (%w). Tell its author", tool.Provider(), err)), asText)
	} else if note := result.GetNote(); note != "" {
		reply.Content = append(reply.Content, textBlock(note))
	}
	return reply
}

func convert(result *pluginv1.Result, asText bool) (Reply, error) {
	switch outcome := result.GetOutcome().(type) {
	case *pluginv1.Result_Text:
		return textReply(outcome.Text), nil
	case *pluginv1.Result_Error:
		if asText {
			return plainErrorReply(outcome.Error), nil
		}
		return errorReply(outcome.Error)
	case *pluginv1.Result_Content:
		return contentReply(outcome.Content)
	case *pluginv1.Result_Json:
		data := bytes.TrimSpace(outcome.Json)
		if !json.Valid(data) {
			return Reply{}, errors.New("it is not JSON")
		}
		reply := textReply(string(data))
		if data[0] == '{' {
			reply.object, reply.StructuredContent = data, json.RawMessage(data)
		}
		return reply, nil
	}
	return Reply{}, errors.New("it is empty")
}

func textReply(text string) Reply {
	return Reply{Content: []any{textBlock(text)}}
}

func errorReply(e *pluginv1.Error) (Reply, error) {
	type body struct {
		Code    string          `json:"code"`
		Message string          `json:"message"`
		Details json.RawMessage `json:"details"`
	}
	failure := body{Code: cmp.Or(e.GetCode(), sdk.CodeInternal), Message: e.GetMessage(), Details: e.GetDetailsJson()}
	if len(failure.Details) == 0 {
		failure.Details = json.RawMessage("{}")
	}
	data, err := sdk.Marshal(map[string]body{"error": failure})
	reply := textReply(string(data))
	reply.IsError, reply.code, reply.object = true, failure.Code, data
	return reply, err
}

// plainErrorReply gives a failure as a line with its code and message, and then its details.
func plainErrorReply(e *pluginv1.Error) Reply {
	code := cmp.Or(e.GetCode(), sdk.CodeInternal)
	text := code + ": " + e.GetMessage()
	// The message of invalid_argument lists the violations already.
	details := cmp.Or(e.GetDetailsText(), string(e.GetDetailsJson()))
	if details != "" && details != "{}" && !strings.HasPrefix(details, `{"violations":`) {
		text += "\n" + details
	}
	reply := textReply(text)
	reply.IsError, reply.code = true, code
	return reply
}

func contentReply(c *pluginv1.Content) (Reply, error) {
	reply := Reply{Content: []any{}, StructuredContent: c.GetStructuredJson(), IsError: c.GetIsError()}
	if len(reply.StructuredContent) > 0 && !json.Valid(reply.StructuredContent) {
		return Reply{}, errors.New("its structured content is not JSON")
	}
	for _, block := range c.GetBlocksJson() {
		var known struct {
			Type string `json:"type"`
		}
		if json.Unmarshal(block, &known) != nil || known.Type == "" {
			return Reply{}, errors.New("a block is not a JSON object with a type")
		}
		reply.Content = append(reply.Content, json.RawMessage(block))
	}
	return reply, nil
}

// noteAutoStart tells the client of the session that its call started.
func (r *Reply) noteAutoStart(s session.Session) {
	note, _ := sdk.Marshal(map[string]map[string]string{"auto_session_start": {"session_id": s.ID, "root": s.Root}})
	if r.object == nil {
		r.Content = append(r.Content, textBlock(string(note)))
		return
	}
	if members := bytes.TrimSpace(r.object[1 : len(r.object)-1]); len(members) > 0 {
		note = slices.Concat([]byte("{"), members, []byte(","), note[1:])
	}
	r.Content[0] = textBlock(string(note))
	if !r.IsError {
		r.StructuredContent = json.RawMessage(note)
	}
}

// cut shortens the reply's text to less than limit bytes. It is the last resort,
// for a plugin that does not keep to the session's result limit.
func (r *Reply) cut(limit int) {
	const notice = "\n[The result was cut. Ask for less.]"
	room := limit - 500 // for the notices
	for i, block := range r.Content {
		text := textOf(block)
		if text.Type != "text" {
			continue
		}
		if len(text.Text) > room {
			r.Content = append(r.Content[:i], textBlock(clip.String(text.Text, room)+notice))
			r.StructuredContent = nil
			return
		}
		room -= len(text.Text)
	}
}

// preventParsing gives the reply empty structured content if its text is JSON but no object, such as the output
// "42". Gemini CLI then leaves the text alone. It shows its model only the text.
func (r *Reply) preventParsing() {
	if len(r.StructuredContent) > 0 || len(r.Content) == 0 {
		return
	}
	text := []byte(strings.TrimSpace(textOf(r.Content[0]).Text))
	if json.Valid(text) && text[0] != '{' {
		r.StructuredContent = json.RawMessage("{}")
	}
}

// textOf returns an item of Content as a TextBlock. Its Type says whether it is one.
func textOf(block any) TextBlock {
	text, _ := block.(TextBlock)
	if raw, ok := block.(json.RawMessage); ok && json.Unmarshal(raw, &text) != nil {
		return TextBlock{}
	}
	return text
}

func (r *Reply) status() string {
	if r.IsError {
		return cmp.Or(r.code, "error")
	}
	return "ok"
}
