package queue

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
)

// An object is a JSON object that keeps its order, and the text of the values
// that are not changed. Its keys match in any case, as they do for encoding/json.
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
		m.key, _ = key.(string)
		if decoder.Decode(&m.value) != nil {
			break
		}
		o = append(o, m)
	}
	return o
}

func (o object) get(key string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if strings.EqualFold(m.key, key) {
			return m.value
		}
	}
	return nil
}

// set gives key a value, which must be one that encodes. Other spellings of the key go.
func (o *object) set(key string, value any) {
	data, _ := sdk.Marshal(value)
	at := slices.IndexFunc(*o, func(m member) bool { return m.isOneOf(key) })
	o.remove(key)
	if at < 0 {
		at = len(*o)
	}
	*o = slices.Insert(*o, at, member{key, data})
}

func (o *object) remove(keys ...string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.isOneOf(keys...) })
}

func (m member) isOneOf(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(m.key, key) })
}

// over returns o, followed by the members of stored whose keys o lacks.
func (o object) over(stored object) object {
	for _, m := range o {
		stored.remove(m.key)
	}
	return append(o, stored...)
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
