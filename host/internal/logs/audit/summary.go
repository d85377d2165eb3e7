package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/lds/lds/sdk"
)

const (
	maxValue   = 120
	maxItems   = 8
	maxDepth   = 4
	maxSummary = 2000
)

// secretWords mark a name, of an argument or in NAME=value, whose value is not shown.
var secretWords = []string{
	"token",
	"secret",
	"passw",
	"credential",
	"authorization",
	"cookie",
	"apikey",
	"api_key",
	"api-key",
	"_key",
	"private",
}

// contentKeys are the arguments that carry text to be stored or typed, which
// may hold anything.
var contentKeys = map[string]bool{
	"content": true, "old_text": true, "new_text": true, "old_string": true, "new_string": true,
	"script": true, "text": true, "value": true, "body": true, "env": true,
}

// secretValue matches credentials by their shape: in a URL, after Bearer, or
// with a well-known prefix.
var secretValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`://[^/\s]*@|(?i:bearer|basic) \S{8}|\b(gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|AKIA|eyJ|npm_)[\w-]{10}`,
	)
})

// Summarise returns a call's arguments as short JSON, with large and secret
// values replaced by a word on their size.
func Summarise(arguments []byte) string {
	if len(arguments) == 0 {
		return "{}"
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	var v any
	if decoder.Decode(&v) == nil {
		if summary, err := sdk.Marshal(shorten(v, 0)); err == nil && len(summary) <= maxSummary {
			return string(summary)
		}
	}
	return fmt.Sprintf(`"<%d bytes>"`, len(arguments))
}

func shorten(v any, depth int) any {
	switch v := v.(type) {
	case string:
		if len(v) > maxValue || looksSecret(v) {
			return size(v)
		}
	case []any:
		if depth >= maxDepth {
			return size(v)
		}
		var items []any
		for i, item := range v[:min(len(v), maxItems)] {
			if flag, _ := v[max(i-1, 0)].(string); i > 0 && strings.HasPrefix(flag, "-") && namesSecret(flag) {
				item = size(item)
			}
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
		for key, value := range v {
			if contentKeys[key] || namesSecret(key) {
				value = size(value)
			}
			v[key] = shorten(value, depth+1)
		}
	}
	return v
}

func looksSecret(text string) bool {
	separator := strings.LastIndexAny(text, "=:")
	return separator > 0 && namesSecret(text[:separator]) || len(text) >= 8 && secretValue().MatchString(text) ||
		// JSON inside a string would hide its keys from the checks above.
		strings.Contains(text, `":`)
}

func namesSecret(name string) bool {
	name = strings.ToLower(name)
	for _, word := range secretWords {
		if strings.Contains(name, word) {
			return true
		}
	}
	return false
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
