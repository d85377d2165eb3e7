// Package contract says what a recipe takes, and holds calls to it.
package contract

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/sdk/schema"
)

// A Contract is a recipe's parameters, and the content keys that it declares.
type Contract struct {
	Parameters []Parameter `json:"parameters,omitempty"`
	// Content is empty for a recipe that declares none, and so takes any.
	Content []Key `json:"content,omitempty"`

	module *just.Module
	recipe *just.Recipe
}

// A Parameter is one of just's.
type Parameter struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
	// Default is nil too where just computes it.
	Default     *string `json:"default,omitempty"`
	Variadic    bool    `json:"variadic,omitempty"`
	Option      string  `json:"option,omitempty"`
	Flag        bool    `json:"flag,omitempty"`
	Pattern     string  `json:"pattern,omitempty"`
	Description string  `json:"description,omitempty"`
	// Min and Max bound the number of values.
	Min int  `json:"min,omitempty"`
	Max *int `json:"max,omitempty"`
}

// A Key is declared by [metadata('content', KEY, RULE...)].
type Key struct {
	Name        string      `json:"name"`
	Type        schema.Type `json:"type"`
	Required    bool        `json:"required"`
	Enum        []string    `json:"enum,omitempty"`
	Pattern     string      `json:"pattern,omitempty"`
	Description string      `json:"description,omitempty"`
}

// Of returns the contract of r, a recipe of m, or the fault in its declarations.
func Of(m *just.Module, r *just.Recipe) (*Contract, error) {
	if r.Unreadable != nil {
		return nil, fmt.Errorf("this lds does not know how this version of just describes it (%w)", r.Unreadable)
	}
	c := &Contract{module: m, recipe: r}
	for _, p := range r.Parameters {
		c.Parameters = append(c.Parameters, Parameter{
			Name: p.Name, Required: p.Required(), Default: constant(m, r, p.Default), Variadic: p.Variadic(),
			Option: p.Option(), Flag: p.IsFlag(), Pattern: p.Pattern, Description: p.Help, Min: p.Min, Max: p.Max,
		})
	}
	for _, words := range r.Attribute("metadata") {
		if len(words) == 0 || words[0] != "content" {
			continue
		}
		key, err := parseKey(words[1:])
		if _, taken := c.key(key.Name); err == nil && taken {
			err = fmt.Errorf("%s is declared twice", key.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("[metadata('%s')]: %w", strings.Join(words, "', '"), err)
		}
		c.Content = append(c.Content, key)
	}
	return c, nil
}

// constant returns the value of a string, or of a variable that holds one.
func constant(m *just.Module, r *just.Recipe, e *just.Expr) *string {
	if e == nil {
		return nil
	}
	if operator, operands := e.Split(); operator == "variable" && len(operands) == 1 {
		name := operands[0].Text
		hidden := slices.ContainsFunc(r.Parameters, func(p just.Parameter) bool { return p.Name == name })
		if assignment, ok := m.Assignments[name]; ok && !hidden {
			e = &assignment.Value
		}
	}
	if e.List != nil || e.Unknown {
		return nil
	}
	return &e.Text
}

func parseKey(words []string) (Key, error) {
	if len(words) == 0 || !isKey(words[0]) {
		return Key{}, fmt.Errorf("the second string is the key, and must match %s", keyPattern)
	}
	key := Key{Name: words[0], Type: schema.String}
	for _, rule := range words[1:] {
		name, verbatim, _ := strings.Cut(rule, "=")
		value := strings.TrimSpace(verbatim)
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "required" && slices.Contains([]string{"", "true", "false"}, value):
			key.Required = value != "false"
		case name == "type":
			key.Type = schema.Type(strings.ToLower(value))
		case name == "enum" && value != "":
			for choice := range strings.SplitSeq(value, ",") {
				key.Enum = append(key.Enum, strings.TrimSpace(choice))
			}
		case name == "pattern" && value != "":
			key.Pattern = verbatim
		case name == "description":
			key.Description = value
		default:
			return key, fmt.Errorf("%q is none of required, type=, enum=, pattern= and description=", rule)
		}
	}
	if !slices.Contains([]schema.Type{schema.String, schema.Integer, schema.Number, schema.Boolean}, key.Type) {
		return key, fmt.Errorf("the type must be string, integer, number or boolean, not %q", key.Type)
	}
	if key.Type != schema.String && (key.Enum != nil || key.Pattern != "") {
		return key, fmt.Errorf("enum and pattern are for strings, and the type is %s", key.Type)
	}
	_, err := regexp.Compile(key.Pattern)
	return key, err
}

const keyPattern = "[A-Za-z][A-Za-z0-9_]*"

func isKey(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789_") == ""
}

// key ignores case, since the variables have upper-case names.
func (c *Contract) key(name string) (Key, bool) {
	i := slices.IndexFunc(c.Content, func(k Key) bool { return strings.EqualFold(k.Name, name) })
	if i < 0 {
		return Key{}, false
	}
	return c.Content[i], true
}
