package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/internal/tomledit"
)

type tomlDocument struct{ *tomledit.Document }

func parseTOML(text string) (document, error) {
	doc, err := tomledit.Parse(text)
	return tomlDocument{doc}, err
}

// literalOf writes an object as an inline table. Our other values, and our keys, are written alike in JSON and TOML.
func (d tomlDocument) literalOf(value json.RawMessage) string {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) != nil {
		return string(value)
	}
	var members []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		members = append(members, key+" = "+d.literalOf(object[key]))
	}
	return "{ " + strings.Join(members, ", ") + " }"
}

func (d tomlDocument) value(key []string) (any, bool) {
	all := map[string]any{}
	if err := d.Decode(&all); err != nil {
		return nil, false
	}
	value, ok := lookUp(all, key)
	if number, isInteger := value.(int64); isInteger {
		return float64(number), ok
	}
	return value, ok
}
