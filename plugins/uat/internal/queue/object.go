package queue

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/lds/lds/sdk"
)

// An object is a JSON object that keeps its order, and the text of the values
// that are not changed.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

// members splits valid JSON. What is no object has none.
func members(data []byte) (o object) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		var m member
		key, _ := decoder.Token()
		if m.key, _ = key.(string); decoder.Decode(&m.value) != nil {
			break
		}
		o = append(o, m)
	}
	return o
}

func (o object) get(key string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// set gives key a value, which must be one that encodes.
func (o *object) set(key string, value any) {
	data, _ := sdk.Marshal(value)
	if o.get(key) == nil {
		*o = append(*o, member{key: key})
	}
	for i, m := range *o {
		if m.key == key {
			(*o)[i].value = data
		}
	}
}

func (o *object) remove(keys ...string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return slices.Contains(keys, m.key) })
}

// unique keeps the first member of each key.
func (o object) unique() object {
	seen := map[string]bool{}
	return slices.DeleteFunc(o, func(m member) bool {
		repeated := seen[m.key]
		seen[m.key] = true
		return repeated
	})
}

func (o object) MarshalJSON() ([]byte, error) {
	parts := make([][]byte, len(o))
	for i, m := range o {
		key, _ := sdk.Marshal(m.key)
		parts[i] = slices.Concat(key, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}")), nil
}

// indented returns the object as a queue file holds it.
func (o object) indented() []byte {
	var out bytes.Buffer
	data, _ := o.MarshalJSON()
	_ = json.Indent(&out, data, "", "  ") // its parts are valid
	return out.Bytes()
}

// A scalar is any JSON value, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = scalar(data)
	}
	return nil
}
