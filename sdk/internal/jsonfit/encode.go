// Package jsonfit encodes results as JSON and fits them to a size.
package jsonfit

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
)

// Marshal encodes v compactly, without HTML escaping, and with nil slices and
// maps as [] and {}: clients that expect a list fail on null.
func Marshal(v any) ([]byte, error) {
	if v != nil {
		var c copier
		v = c.withoutNils(reflect.ValueOf(v)).Interface()
		if c.cyclic {
			return nil, errors.New("it contains itself")
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// checkedDepth is the depth from which a copier looks for a cycle, which takes time.
const checkedDepth = 100

// A copier copies one value.
type copier struct {
	depth int
	// enclosing holds the pointers, maps and slices that lead to the value in hand.
	enclosing map[reference]bool
	cyclic    bool
}

type reference struct {
	address uintptr
	length  int
	t       reflect.Type
}

// enter notes that v is being copied, until leave is called.
func (c *copier) enter(v reflect.Value) (leave func()) {
	ref := reference{address: v.Pointer(), t: v.Type()}
	if v.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	if c.enclosing == nil {
		c.enclosing = map[reference]bool{}
	}
	c.cyclic = c.cyclic || c.enclosing[ref]
	c.enclosing[ref] = true
	return func() { delete(c.enclosing, ref) }
}

// withoutNils returns a copy of v with empty slices and maps in place of nil
// ones. It leaves v alone, since a handler may share it between calls.
func (c *copier) withoutNils(v reflect.Value) reflect.Value {
	if c.cyclic || !mayHoldNil(v.Type()) {
		return v
	}
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > checkedDepth && v.Kind() != reflect.Struct && v.Kind() != reflect.Interface {
		defer c.enter(v)()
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
			out.Index(i).Set(c.withoutNils(v.Index(i)))
		}
	case reflect.Map:
		out.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, c.withoutNils(value))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			out.Set(reflect.New(v.Type().Elem()))
			out.Elem().Set(c.withoutNils(v.Elem()))
		}
	case reflect.Interface:
		if !v.IsNil() {
			out.Set(c.withoutNils(v.Elem()))
		}
	default:
		c.fillFields(out)
	}
	return out
}

func (c *copier) fillFields(v reflect.Value) {
	for field, value := range v.Fields() {
		switch {
		case field.Anonymous && value.Kind() == reflect.Struct:
			c.fillFields(value)
		case value.CanSet() && !omitted(field, value):
			value.Set(c.withoutNils(value))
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
