package client

import (
	"context"
	"encoding/json"
)

// Args are the arguments of a call.
type Args map[string]any

// A Tool is an entry of tools/list.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations json.RawMessage `json:"annotations"`
}

// A Block is one part of a result's content.
type Block struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Data     []byte `json:"data"`
	MIMEType string `json:"mimeType"`
}

// A Result is the outcome of a call.
type Result struct {
	Content    []Block         `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

// Text returns the text of the first block.
func (r Result) Text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

// Code returns "" for a success, and otherwise lds's error code, or "error" if
// the failure has none.
func (r Result) Code() string {
	if !r.IsError {
		return ""
	}
	var failure struct {
		Error struct {
			Code string `json:"code"`
		} `json:"error"`
	}
	if json.Unmarshal([]byte(r.Text()), &failure) != nil || failure.Error.Code == "" {
		return "error"
	}
	return failure.Error.Code
}

// ListTools returns the server's tools.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	var list struct {
		Tools []Tool `json:"tools"`
	}
	err := c.Request(ctx, "tools/list", struct{}{}, &list)
	return list.Tools, err
}

// CallTool calls a tool, and asks for its progress.
func (c *Client) CallTool(ctx context.Context, tool string, args Args) (result Result, err error) {
	if args == nil {
		args = Args{}
	}
	err = c.Request(ctx, "tools/call", Args{"name": tool, "arguments": args, "_meta": Args{"progressToken": tool}},
		&result)
	return result, err
}
