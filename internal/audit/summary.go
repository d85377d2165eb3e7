package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const (
	maxValue   = 120
	maxItems   = 8
	maxDepth   = 4
	maxSummary = 6000
	// maxCommand is the longest command that is kept whole.
	maxCommand = 2000
)

// contentKeys are the arguments that carry text to be stored or typed, which
// may hold anything.
var contentKeys = map[string]bool{
	"content": true, "old_text": true, "new_text": true, "old_string": true, "new_string": true,
	"script": true, "text": true, "value": true, "body": true, "env": true,
	"summary": true, "step_results": true, "environment": true,
}

// Summarise returns a call's arguments as short JSON, with large values and
// content replaced by a word on their size. In other text, only the secrets are hidden.
func Summarise(arguments []byte) string {
	if len(arguments) == 0 {
		return "{}"
	}
	if v, err := decode(arguments); err == nil {
		if summary, err := sdk.Marshal(shorten(v, 0)); err == nil && len(summary) <= maxSummary {
			return string(summary)
		}
	}
	return fmt.Sprintf(`"<%d bytes>"`, len(arguments))
}

// decode keeps numbers as they are written.
func decode(text []byte) (v any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&v)
	return v, err
}

func shorten(v any, depth int) any {
	switch v := v.(type) {
	case string:
		if len(v) > maxValue {
			return size(v)
		}
		// A tool takes a list or an object as a string of JSON too.
		if text := strings.TrimSpace(v); strings.IndexAny(text, "[{") == 0 && json.Valid([]byte(text)) {
			inner, _ := decode([]byte(text))
			return shorten(inner, depth)
		}
		return secrets.Redact(v)
	case []any:
		if depth >= maxDepth {
			return size(v)
		}
		var items []any
		for _, item := range redactArguments(v[:min(len(v), maxItems)]) {
			items = append(items, shorten(item, depth+1))
		}
		if len(v) > maxItems {
			items = append(items, fmt.Sprintf("<%d more>", len(v)-maxItems))
		}
		return items
	case map[string]any:
		if depth >= maxDepth {
			return size(v)
		}
		_, hasSteps := v["steps"] // steps may type a password, which their name and tags may repeat
		for key, value := range v {
			command, isText := value.(string)
			switch {
			case contentKeys[key] || secrets.IsSecretName(key) || hasSteps && key != "url":
				v[key] = size(value)
			case key == "command" && isText:
				v[key] = shortenCommand(command)
			default:
				v[key] = shorten(value, depth+1)
			}
		}
	}
	return v
}

// shortenCommand keeps the start of a long command. It hides the secrets first, so that the cut leaves no part of one.
func shortenCommand(command string) string {
	redacted := secrets.Redact(command[:min(len(command), 8*maxCommand)])
	if len(redacted) <= maxCommand && len(command) <= 8*maxCommand {
		return redacted
	}
	start := strings.ToValidUTF8(redacted[:min(len(redacted), maxCommand)], "")
	return start + " " + size(command)
}

// redactArguments hides the secrets that only the item before them gives away, as in ["-u", "me:password"].
func redactArguments(items []any) []any {
	redacted := slices.Clone(items)
	for i := 1; i < len(items); i++ {
		flag, _ := items[i-1].(string)
		value, isText := items[i].(string)
		if isText && strings.HasPrefix(flag, "-") && len(value) <= maxValue {
			redacted[i] = secrets.RedactValueOf(flag, value)
		}
	}
	return redacted
}

func size(v any) string {
	switch v := v.(type) {
	case string:
		return fmt.Sprintf("<%d bytes>", len(v))
	case []any:
		return fmt.Sprintf("<%d items>", len(v))
	case map[string]any:
		return fmt.Sprintf("<%d keys>", len(v))
	}
	return "<hidden>"
}

// Shorten bounds the sentences for [Record.Refused] or [Run.Remarks], and hides their secrets.
func Shorten(sentences []string) (short []string) {
	for _, sentence := range sentences[:min(len(sentences), maxItems)] {
		short = append(short, clip.Line(secrets.Redact(sentence[:min(len(sentence), 8*maxCommand)]), 500))
	}
	return short
}
