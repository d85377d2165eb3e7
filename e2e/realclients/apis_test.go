//go:build realclients

package realclients

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
)

type named struct {
	Name        string  `json:"name"`
	Description string  `json:"description"`
	Tools       []named `json:"tools"`
}

// messagesAPI is what Claude Code speaks.
type messagesAPI struct{}

func (messagesAPI) read(body []byte) (c conversation, err error) {
	var request struct {
		Tools    []named
		Messages []struct{ Content blocks }
	}
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		c.offered = append(c.offered, tool.Name)
	}
	for _, message := range request.Messages {
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				c.results = append(c.results, b.Content.text())
			}
		}
	}
	return c, err
}

func (messagesAPI) answer(w io.Writer, n int, next *call) {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	start, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	if next != nil {
		start = object{"type": "tool_use", "id": fmt.Sprint("toolu_", n), "name": "mcp__lds__" + next.tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encode(next.args)}, "tool_use"
	}
	message := object{"id": fmt.Sprint("msg_", n), "type": "message", "role": "assistant", "content": []any{}}
	message["usage"], message["model"] = usage, "scripted"
	send(w, object{"type": "message_start", "message": message})
	send(w, object{"type": "content_block_start", "index": 0, "content_block": start})
	send(w, object{"type": "content_block_delta", "index": 0, "delta": delta})
	send(w, object{"type": "content_block_stop", "index": 0})
	send(w, object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage})
	send(w, object{"type": "message_stop"})
}

// responsesAPI is what Codex speaks. Its model has one tool, exec, whose JavaScript calls the others.
type responsesAPI struct{}

// codexScript, as the tool of a call, stands for the JavaScript in its argument "code".
const codexScript = "(script)"

// nestedTool finds the tools that the description of exec declares.
var nestedTool = regexp.MustCompile("(?m)^### `(\\w+)`")

func (responsesAPI) read(body []byte) (c conversation, err error) {
	var request struct {
		Tools []named
		Input []struct {
			Type   string
			Output blocks
			Tools  []named
		}
	}
	err = json.Unmarshal(body, &request)
	tools := request.Tools
	for _, item := range request.Input {
		tools = append(tools, item.Tools...)
		if item.Type == "custom_tool_call_output" {
			c.results = append(c.results, item.Output.text())
		}
	}
	for i := 0; i < len(tools); i++ {
		tools = append(tools, tools[i].Tools...)
		c.offered = append(c.offered, tools[i].Name)
		for _, match := range nestedTool.FindAllStringSubmatch(tools[i].Description, -1) {
			c.offered = append(c.offered, match[1])
		}
	}
	return c, err
}

func (responsesAPI) answer(w io.Writer, n int, next *call) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
	if next != nil {
		code := fmt.Sprintf("const result = await tools.mcp__lds__%s(%s); text(result.content.map(c => c.text).join(''));",
			next.tool, encode(next.args))
		if next.tool == codexScript {
			code = next.args["code"].(string)
		}
		item = object{"type": "custom_tool_call", "call_id": fmt.Sprint("call_", n), "name": "exec", "input": code}
	}
	response := object{"id": fmt.Sprint("resp_", n)}
	send(w, object{"type": "response.created", "response": response})
	send(w, object{"type": "response.output_item.done", "item": item})
	send(w, object{"type": "response.completed", "response": response})
}

// generateContentAPI is what Gemini CLI speaks.
type generateContentAPI struct{}

func (generateContentAPI) read(body []byte) (c conversation, err error) {
	var request struct {
		Tools    []struct{ FunctionDeclarations []named }
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	err = json.Unmarshal(body, &request)
	for _, group := range request.Tools {
		for _, tool := range group.FunctionDeclarations {
			c.offered = append(c.offered, tool.Name)
		}
	}
	for _, content := range request.Contents {
		for _, part := range content.Parts {
			if result := part.FunctionResponse; result != nil {
				c.results = append(c.results, result.Response.Output+result.Response.Error)
			}
		}
	}
	return c, err
}

func (generateContentAPI) answer(w io.Writer, _ int, next *call) {
	part := object{"text": "Done."}
	if next != nil {
		part = object{"functionCall": object{"name": "mcp_lds_" + next.tool, "args": next.args}}
	}
	candidate := object{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}
	send(w, object{"candidates": []object{candidate}})
}
