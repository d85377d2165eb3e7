package conform

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// maxSchema is the size past which one client drops a tool.
const maxSchema = 16 << 10

// portable returns what some common client would refuse in a schema.
func portable(path string, schema json.RawMessage) error {
	var keys map[string]json.RawMessage
	var s struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if json.Unmarshal(schema, &keys) != nil || json.Unmarshal(schema, &s) != nil || s.Type == "" {
		return fmt.Errorf(`%s: a schema must be an object with one "type"`, path)
	}
	var faults []error
	for _, key := range []string{"$schema", "$ref", "$defs", "anyOf", "oneOf", "allOf", "format"} {
		if keys[key] != nil {
			faults = append(faults, fmt.Errorf("%s: some clients refuse %q", path, key))
		}
	}
	switch {
	case s.Type == "object" && s.Properties == nil:
		faults = append(faults, fmt.Errorf(`%s: an object needs "properties", if only {}`, path))
	case s.Type == "array":
		faults = append(faults, portable(path+"[]", keys["items"]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		faults = append(faults, portable(path+"."+name, s.Properties[name]))
	}
	return errors.Join(faults...)
}
