package contract

import (
	"errors"
	"regexp"
	"slices"

	"github.com/lds/lds/sdk/schema"
)

// contentProperty holds the content among the arguments of a recipe's own tool.
const contentProperty = "content"

// Schema returns the arguments of the recipe as a tool of its own.
func (c *Contract) Schema() (*schema.Schema, error) {
	object := &schema.Schema{Type: schema.Object}
	for _, p := range c.Parameters {
		if p.Name == contentProperty && len(c.Content) > 0 {
			return nil, errors.New(
				"a parameter is named content, like the argument that holds its content keys; rename the parameter",
			)
		}
		object.Properties = append(object.Properties, schema.Property{Name: p.Name, Required: p.Required, Schema: p.schema()})
	}
	if len(c.Content) > 0 {
		required := slices.ContainsFunc(c.Content, func(k Key) bool { return k.Required })
		object.Properties = append(object.Properties,
			schema.Property{Name: contentProperty, Required: required, Schema: c.contentSchema()})
	}
	return object, nil
}

func (p Parameter) schema() *schema.Schema {
	s := &schema.Schema{Type: schema.String, Pattern: anchored(p.Pattern)}
	switch {
	case p.Flag:
		s = &schema.Schema{Type: schema.Boolean}
	case p.Variadic:
		s = &schema.Schema{Type: schema.Array, Items: s}
		if p.Default != nil {
			s.Default = []any{*p.Default}
		}
	case p.Default != nil:
		s.Default = *p.Default
	}
	s.Description = p.Description
	return s
}

func (c *Contract) contentSchema() *schema.Schema {
	object := &schema.Schema{Type: schema.Object}
	for _, k := range c.Content {
		s := &schema.Schema{Type: k.Type, Description: k.Description, Enum: k.Enum, Pattern: anchored(k.Pattern)}
		object.Properties = append(object.Properties, schema.Property{Name: k.Name, Required: k.Required, Schema: s})
	}
	return object
}

// anchored returns a pattern that must match a whole value, as just's do. One
// in syntax that only just knows is left for just to enforce.
func anchored(pattern string) string {
	if pattern == "" {
		return ""
	}
	whole := "^(?:" + pattern + ")$"
	if _, err := regexp.Compile(whole); err != nil {
		return ""
	}
	return whole
}
