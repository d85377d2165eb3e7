package settings

import (
	"encoding/json"

	"github.com/lds/lds/internal/tomledit"
)

type tomlDocument struct{ *tomledit.Document }

func parseTOML(text string) (document, error) {
	doc, err := tomledit.Parse(text)
	return tomlDocument{doc}, err
}

// literalOf relies on strings, booleans and lists of them being written alike in JSON and TOML.
func (tomlDocument) literalOf(value json.RawMessage) string { return string(value) }

func (d tomlDocument) value(key []string) (any, bool) {
	all := map[string]any{}
	if err := d.Decode(&all); err != nil {
		return nil, false
	}
	return lookUp(all, key)
}
