package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
)

// coerce returns v as a value of type t, if it is one or spells one. Clients
// send "5", "true" and JSON inside strings, and so does a command line.
func coerce(t Type, v any) (any, bool) {
	text, isScalar := scalarText(v)
	switch t {
	case String:
		return text, isScalar
	case Boolean:
		word := strings.ToLower(strings.TrimSpace(text))
		return word == "true", word == "true" || word == "false"
	case Integer, Number:
		return coerceNumber(strings.TrimSpace(text), t == Integer)
	case Array:
		if !isScalar {
			list, ok := v.([]any)
			return list, ok
		}
		if inner, err := decode([]byte(text)); err == nil {
			if list, ok := inner.([]any); ok {
				return list, true
			}
		}
		// A lone value is a list of one, unless it is a list that is badly written.
		return []any{v}, !strings.HasPrefix(text, `["`)
	case Object:
		if isScalar {
			v, _ = decode([]byte(text))
		}
		object, ok := v.(map[string]any)
		return object, ok
	}
	return nil, false
}

func scalarText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

func coerceNumber(text string, whole bool) (json.Number, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return json.Number(strconv.FormatInt(n, 10)), true
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return "", false
	}
	if whole {
		return json.Number(strconv.FormatInt(int64(f), 10)), f == math.Trunc(f) && math.Abs(f) < 1<<53
	}
	return json.Number(strconv.FormatFloat(f, 'g', -1, 64)), true
}

// decode parses one JSON value, keeping numbers exact.
func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return v, nil
}
