// Package schema describes, coerces and checks the arguments of tools.
//
// A Schema can express only the part of JSON Schema that every common MCP
// client accepts: one type for each value, and no references, alternatives or
// formats. Most plugins never import this package, since sdk.Handle derives
// the schema from a struct; see [For] for the tags.
//
// A general validator would not do: it cannot coerce by declared type, list every violation or
// give a field its own error code, and it would accept schemas that some clients refuse.
package schema

import (
	"bytes"
	"encoding/json"
)

// Type is a JSON Schema type.
type Type string

// The types that a Schema can have.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Array   Type = "array"
	Object  Type = "object"
)

// A Schema describes one JSON value. It marshals as JSON Schema.
type Schema struct {
	Type        Type
	Description string
	// Default stands in for an absent property. It is a value as
	// encoding/json decodes it.
	Default any
	// Enum lists the values that a string may have.
	Enum []string
	// Pattern is a regular expression, valid in Go and JavaScript, that must
	// match somewhere in a string.
	Pattern string
	// Min and Max bound a number, a string's characters or an array's items.
	Min, Max *float64
	// Items describes the items of an array, and is required for one.
	Items *Schema
	// Properties describes the known keys of an object.
	Properties []Property
	// Values describes the values of an object's other keys. Without it they
	// are refused, unless Open lets them pass unchecked. A known key in another
	// case never passes, since encoding/json would take it for the known one.
	Values *Schema
	Open   bool
	// Code is the error code for faults in this value and those inside it.
	Code string
}

// A Property is a known key of an object.
type Property struct {
	Name     string
	Required bool
	Schema   *Schema
}

// MarshalJSON writes JSON Schema, with the properties in their order.
func (s *Schema) MarshalJSON() ([]byte, error) {
	doc := struct {
		Type        Type        `json:"type"`
		Description string      `json:"description,omitempty"`
		Enum        []string    `json:"enum,omitempty"`
		Default     any         `json:"default,omitempty"`
		Pattern     string      `json:"pattern,omitempty"`
		Minimum     *float64    `json:"minimum,omitempty"`
		Maximum     *float64    `json:"maximum,omitempty"`
		MinLength   *float64    `json:"minLength,omitempty"`
		MaxLength   *float64    `json:"maxLength,omitempty"`
		MinItems    *float64    `json:"minItems,omitempty"`
		MaxItems    *float64    `json:"maxItems,omitempty"`
		Items       *Schema     `json:"items,omitempty"`
		Properties  *properties `json:"properties,omitempty"`
		Required    []string    `json:"required,omitempty"`
		Values      *Schema     `json:"additionalProperties,omitempty"`
	}{
		Type: s.Type, Description: s.Description, Enum: s.Enum, Default: s.Default,
		Pattern: s.Pattern, Items: s.Items, Values: s.Values,
	}

	switch s.Type {
	case String:
		doc.MinLength, doc.MaxLength = s.Min, s.Max
	case Array:
		doc.MinItems, doc.MaxItems = s.Min, s.Max
	case Object:
		// Some models refuse an object that has no "properties" key.
		doc.Properties = (*properties)(&s.Properties)
		for _, p := range s.Properties {
			if p.Required {
				doc.Required = append(doc.Required, p.Name)
			}
		}
	default:
		doc.Minimum, doc.Maximum = s.Min, s.Max
	}
	return json.Marshal(doc)
}

type properties []Property

func (ps *properties) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(*ps))
	for i, p := range *ps {
		member, err := json.Marshal(map[string]*Schema{p.Name: p.Schema})
		if err != nil {
			return nil, err
		}
		members[i] = member[1 : len(member)-1]
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), nil
}
