package hub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/catalog"
	"github.com/lds/lds/host/internal/session"
	"github.com/lds/lds/host/internal/supervisor"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Reply is the outcome of a call, as the client gets it.
type Reply struct {
	*mcp.CallToolResult
	code string
	// object is the first block's text, if that is a JSON object of ours.
	object []byte
}

func newReply(tool catalog.Tool, result *pluginv1.Result, err error) Reply {
	if err == nil {
		var reply Reply
		if reply, err = convert(result); err == nil {
			if note := result.GetNote(); note != "" {
				reply.Content = append(reply.Content, &mcp.TextContent{Text: note})
			}
			return reply
		}
		err = sdk.Errorf(supervisor.CodeUnavailable, "the %s plugin sent a result that is not valid (%w). Tell its author", tool.Provider(), err)
	}
	failure := sdk.AsError(err)
	reply, _ := errorReply(&pluginv1.Error{Code: failure.Code, Message: failure.Message})
	return reply
}

func convert(result *pluginv1.Result) (Reply, error) {
	switch outcome := result.GetOutcome().(type) {
	case *pluginv1.Result_Text:
		return textReply(outcome.Text), nil
	case *pluginv1.Result_Error:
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
	return Reply{CallToolResult: &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}}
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

func contentReply(c *pluginv1.Content) (Reply, error) {
	result := &mcp.CallToolResult{}
	if err := json.Unmarshal(slices.Concat([]byte(`{"content":[`), bytes.Join(c.GetBlocksJson(), []byte(",")), []byte("]}")), result); err != nil {
		return Reply{}, err
	}
	result.IsError, result.Content = c.GetIsError(), append([]mcp.Content{}, result.Content...)
	if structured := c.GetStructuredJson(); len(structured) > 0 {
		if !json.Valid(structured) {
			return Reply{}, errors.New("its structured content is not JSON")
		}
		result.StructuredContent = json.RawMessage(structured)
	}
	return Reply{CallToolResult: result}, nil
}

// noteAutoStart tells the client of the session that its call started.
func (r *Reply) noteAutoStart(s session.Session) {
	note, _ := sdk.Marshal(map[string]map[string]string{"auto_session_start": {"session_id": s.ID, "root": s.Root}})
	if r.object == nil {
		r.Content = append(r.Content, &mcp.TextContent{Text: string(note)})
		return
	}
	if members := bytes.TrimSpace(r.object[1 : len(r.object)-1]); len(members) > 0 {
		note = slices.Concat([]byte("{"), members, []byte(","), note[1:])
	}
	r.Content[0] = &mcp.TextContent{Text: string(note)}
	if !r.IsError {
		r.StructuredContent = json.RawMessage(note)
	}
}

func (r *Reply) status() string {
	if r.IsError {
		return cmp.Or(r.code, "error")
	}
	return "ok"
}
