// Package jsonfit encodes results as JSON and fits them to a size.
package jsonfit

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// Marshal encodes v compactly, without HTML escaping, and with nil slices and
// maps as [] and {}: clients that expect a list fail on null.
func Marshal(v any) ([]byte, error) {
	if v != nil {
		v = withoutNils(reflect.ValueOf(v)).Interface()
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// withoutNils returns a copy of v with empty slices and maps in place of nil
// ones. It leaves v alone, since a handler may share it between calls.
func withoutNils(v reflect.Value) reflect.Value {
	if !mayHoldNil(v.Type()) {
		return v
	}
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	switch v.Kind() {
	case reflect.Slice:
		if !v.IsNil() && !mayHoldNil(v.Type().Elem()) {
			break
		}
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(withoutNils(v.Index(i)))
		}
	case reflect.Map:
		out.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, withoutNils(value))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			out.Set(reflect.New(v.Type().Elem()))
			out.Elem().Set(withoutNils(v.Elem()))
		}
	case reflect.Interface:
		if !v.IsNil() {
			out.Set(withoutNils(v.Elem()))
		}
	default:
		fillFields(out)
	}
	return out
}

func fillFields(v reflect.Value) {
	for field, value := range v.Fields() {
		switch {
		case field.Anonymous && value.Kind() == reflect.Struct:
			fillFields(value)
		case value.CanSet() && !omitted(field, value):
			value.Set(withoutNils(value))
		}
	}
}

func omitted(field reflect.StructField, value reflect.Value) bool {
	tag := field.Tag.Get("json")
	return tag == "-" || value.IsZero() && strings.Contains(tag, ",omitzero")
}

func mayHoldNil(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface, reflect.Struct:
		return !t.Implements(reflect.TypeFor[json.Marshaler]())
	default:
		return false
	}
}
