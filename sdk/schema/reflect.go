package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// For derives the schema of T, which is built from strings, booleans,
// numbers, slices, maps with string keys, structs and pointers to those. A
// json.RawMessage or a map[string]any stands for any object. A time.Time, or any
// other encoding.TextUnmarshaler, is a string.
//
// A struct's exported fields are its properties, named by their json tags;
// those of an embedded struct count as its own. A field is required unless it
// is a pointer or is embedded through one, has a default, or is tagged omitempty
// or omitzero. More tags:
//
//	desc:"text"        the description that the model reads; also description or jsonschema
//	default:"20"       the value of an absent field
//	enum:"soft,hard"   the allowed strings, also for a slice of strings
//	pattern:"^v"       a regular expression, also for a slice of strings
//	min:"1" max:"50"   bounds on a number, or on the length of a string or slice
//	code:"bad_target"  the error code for a fault in this field
//	open:"true"        unknown keys in this struct, or slice of structs, may pass
func For[T any]() (*Schema, error) {
	return forType(reflect.TypeFor[T](), nil)
}

func forType(t reflect.Type, enclosing []reflect.Type) (*Schema, error) {
	if slices.Contains(enclosing, t) {
		return nil, fmt.Errorf(
			"%s contains itself, which clients cannot express; use json.RawMessage for the inner value", t)
	}
	enclosing = append(enclosing, t)
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return &Schema{Type: Object, Open: true}, nil
	case t.Kind() == reflect.Pointer:
		return forType(t.Elem(), enclosing)
	case t == reflect.TypeFor[time.Time]():
		return &Schema{Type: String, Description: "A time, such as 2030-01-31T09:00:00Z"}, nil
	case t.Kind() == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &Schema{Type: String}, nil
	case t.Kind() == reflect.Bool:
		return &Schema{Type: Boolean}, nil
	case zero.CanInt(), zero.CanUint():
		return &Schema{Type: Integer}, nil
	case zero.CanFloat():
		return &Schema{Type: Number}, nil
	case t.Kind() == reflect.Slice:
		items, err := forType(t.Elem(), enclosing)
		return &Schema{Type: Array, Items: items}, err
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		if t.Elem().Kind() == reflect.Interface || t.Elem() == reflect.TypeFor[json.RawMessage]() {
			return &Schema{Type: Object, Open: true}, nil
		}
		values, err := forType(t.Elem(), enclosing)
		return &Schema{Type: Object, Values: values}, err
	case t.Kind() == reflect.Struct:
		return forStruct(t, enclosing)
	}
	return nil, fmt.Errorf("%s has no JSON Schema type", t)
}

func forStruct(t reflect.Type, enclosing []reflect.Type) (*Schema, error) {
	object := &Schema{Type: Object}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		isPointer, inner := field.Type.Kind() == reflect.Pointer, field.Type
		if isPointer {
			inner = inner.Elem()
		}
		embedded := field.Anonymous && name == "" && inner.Kind() == reflect.Struct
		if name == "-" || !field.IsExported() && !embedded {
			continue
		}
		s, err := forType(field.Type, enclosing)
		if err == nil && slices.Contains(strings.Split(options, ","), "string") && s.Type != Object && s.Type != Array {
			s.Type = String // encoding/json then reads the value from inside a string
		}
		if err == nil {
			err = s.applyTags(field.Tag)
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		if embedded {
			for _, p := range s.Properties {
				p.Required = p.Required && !isPointer
				object.Properties = append(object.Properties, p)
			}
			continue
		}
		if name == "" {
			name = field.Name
		}
		optional := isPointer || s.Default != nil || strings.Contains(options, "omit")
		object.Properties = append(object.Properties, Property{Name: name, Required: !optional, Schema: s})
	}
	return object, nil
}

func (s *Schema) applyTags(tag reflect.StructTag) error {
	s.Description = cmp.Or(tag.Get("desc"), tag.Get("description"), foreignDescription(tag), s.Description)
	s.Code = tag.Get("code")
	for name, bound := range map[string]**float64{"min": &s.Min, "max": &s.Max} {
		if text, ok := tag.Lookup(name); ok {
			n, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return fmt.Errorf("tag %s: %w", name, err)
			}
			*bound = &n
		}
	}

	leaf := s
	for leaf.Items != nil {
		leaf = leaf.Items
	}
	leaf.Open = leaf.Open || tag.Get("open") == "true"
	if text, ok := tag.Lookup("enum"); ok {
		leaf.Enum = strings.Split(text, ",")
	}
	if text, ok := tag.Lookup("pattern"); ok {
		if _, err := regexp.Compile(text); err != nil {
			return fmt.Errorf("tag pattern: %w", err)
		}
		leaf.Pattern = text
	}

	if text, ok := tag.Lookup("default"); ok {
		var c checker
		s.Default = c.check(s, text, nil, "")
		if len(c.violations) > 0 {
			return fmt.Errorf("tag default: %s", c.violations[0].Message)
		}
	}
	return nil
}

// foreignDescription reads the jsonschema tag of other libraries. In some it is
// the description, and in others a list of keys, of which that is one.
func foreignDescription(tag reflect.StructTag) string {
	text := tag.Get("jsonschema")
	if text == "" || !regexp.MustCompile(`^(required(,|$)|\w+=)`).MatchString(text) {
		return text
	}
	_, text, _ = strings.Cut(text, "description=")
	return regexp.MustCompile(`,(required|\w+=).*`).ReplaceAllString(text, "")
}
