package sdk

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// allocateEmbedded gives each struct that v embeds through a pointer a value.
// encoding/json cannot do so for one whose type is not exported.
func allocateEmbedded(v reflect.Value) {
	if v.Kind() != reflect.Struct {
		return
	}
	for field, value := range v.Fields() {
		if !field.Anonymous || field.Tag.Get("json") != "" {
			continue
		}
		if value.Kind() == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct {
			writable := reflect.NewAt(field.Type, value.Addr().UnsafePointer()).Elem()
			writable.Set(reflect.New(field.Type.Elem()))
			value = writable.Elem()
		}
		allocateEmbedded(value)
	}
}

var (
	// knownTags are those that package schema reads, and those of other encodings.
	knownTags = strings.Fields(
		"json desc description jsonschema default enum pattern min max code open toml yaml xml")
	tagKey = regexp.MustCompile(`([^\s:"]+):"(?:[^"\\]|\\.)*"`)
	// foreignRule finds a rule, other than the description, in another library's jsonschema tag.
	foreignRule = regexp.MustCompile(`(^|,)(required(,|$)|(enum|default|pattern|format|(min|max)\w*)=)`)
)

// ignoredIn lists what the author wrote in a type of arguments that has no effect.
func ignoredIn(t reflect.Type, enclosing []reflect.Type) (warnings []string) {
	if t == nil || slices.Contains(enclosing, t) {
		return nil
	}
	enclosing = append(enclosing, t)
	if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		return ignoredIn(t.Elem(), enclosing)
	} else if kind != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		warn := func(format string, args ...any) {
			warnings = append(warnings, "field "+field.Name+": "+fmt.Sprintf(format, args...))
		}
		if field.Tag.Get("json") == "-" {
			continue
		}
		if !field.IsExported() && !field.Anonymous {
			if field.Tag != "" {
				warn("it is not exported, so it is no argument")
			}
			continue
		}
		for _, match := range tagKey.FindAllStringSubmatch(string(field.Tag), -1) {
			if !slices.Contains(knownTags, match[1]) {
				warn("the tag %s is ignored; schema.For lists those that work", match[1])
			}
		}
		if foreignRule.MatchString(field.Tag.Get("jsonschema")) {
			warn("only the description is read from a jsonschema tag; use the tags enum, default, pattern, min and max")
		}
		warnings = append(warnings, ignoredIn(field.Type, enclosing)...)
	}
	return warnings
}
