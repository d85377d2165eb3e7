package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/sdk/clip"
)

// maxViolations bounds the report on a value that is wrong throughout.
const maxViolations = 50

// A Violation is one way in which a value breaks its schema.
type Violation struct {
	// Path leads to the value. A position in a list is a number from 0.
	Path []string
	// Message completes a sentence that begins with the path.
	Message string
	// Code is the nearest enclosing Schema.Code, if there is one.
	Code string
	// Unknown marks a key that the schema does not have.
	Unknown bool
}

// String returns the violation as a sentence.
func (v Violation) String() string {
	return cmp.Or(clip.Line(strings.Join(v.Path, "."), 200), "the value") + " " + v.Message
}

// Check coerces data to the schema's types, fills in defaults, and returns the
// result with every violation, up to 50. A null is taken as absent, and empty
// data as an empty object. Unknown keys are reported and left out.
func (s *Schema) Check(data []byte) (json.RawMessage, []Violation) {
	return new(checker).run(s, data)
}

// CheckWritten is [Schema.Check] for what a person wrote in a file, where the
// value of an enum may have any case, and space around it.
func (s *Schema) CheckWritten(data []byte) (json.RawMessage, []Violation) {
	return (&checker{lenient: true}).run(s, data)
}

func (c *checker) run(s *Schema, data []byte) (json.RawMessage, []Violation) {
	if trimmed := bytes.TrimSpace(data); len(trimmed) == 0 || string(trimmed) == "null" {
		data = []byte("{}")
	}
	v, err := decode(data)
	if err != nil {
		return nil, []Violation{{Message: "is not valid JSON: " + err.Error()}}
	}
	clean, err := json.Marshal(c.check(s, v, nil, ""))
	if err != nil {
		return nil, []Violation{{Message: "cannot be encoded: " + err.Error()}}
	}
	return clean, c.violations
}

type checker struct {
	lenient    bool
	violations []Violation
	patterns   map[string]*regexp.Regexp
}

func (c *checker) report(v Violation) {
	if len(c.violations) < maxViolations {
		v.Path = slices.Clone(v.Path)
		c.violations = append(c.violations, v)
	}
}

func (c *checker) check(s *Schema, given any, path []string, code string) any {
	code = cmp.Or(s.Code, code)
	fail := func(format string, args ...any) {
		c.report(Violation{Path: path, Code: code, Message: fmt.Sprintf(format, args...)})
	}
	within := func(n float64, verb, unit string) bool {
		switch {
		case s.Min != nil && n < *s.Min:
			fail("must %s at least %s%s, not %s", verb, decimal(*s.Min), unit, decimal(n))
		case s.Max != nil && n > *s.Max:
			fail("must %s at most %s%s, not %s", verb, decimal(*s.Max), unit, decimal(n))
		default:
			return true
		}
		return false
	}

	value, ok := coerce(s.Type, given)
	if !ok {
		fail("must be %s, not %s", typeNames[s.Type], show(given))
		return nil
	}
	switch v := value.(type) {
	case json.Number:
		n, _ := v.Float64()
		within(n, "be", "")
	case string:
		i := slices.IndexFunc(s.Enum, func(e string) bool { return strings.EqualFold(e, strings.TrimSpace(v)) })
		if i >= 0 && c.lenient && !slices.Contains(s.Enum, v) {
			return s.Enum[i]
		}
		switch {
		case v == "" && s.Min != nil && *s.Min > 0:
			fail("must not be empty")
		case !within(float64(utf8.RuneCountInString(v)), "have", " characters"):
		case len(s.Enum) > 0 && !slices.Contains(s.Enum, v):
			fail("must be one of %s, not %s", strings.Join(s.Enum, ", "), show(v))
		case s.Pattern != "" && !c.matches(s.Pattern, v):
			fail("must match %s, not %s", s.Pattern, show(v))
		}
	case []any:
		if !within(float64(len(v)), "have", " items") {
			return nil
		}
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = c.check(s.Items, item, append(path, strconv.Itoa(i)), code)
		}
		return items
	case map[string]any:
		return c.checkObject(s, v, path, code)
	}
	return value
}

func (c *checker) checkObject(s *Schema, given map[string]any, path []string, code string) map[string]any {
	known := make([]string, len(s.Properties))
	for i, p := range s.Properties {
		known[i] = p.Name
	}
	clean := make(map[string]any, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch {
		case slices.Contains(known, key):
		case s.Open && !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, key) }):
			clean[key] = given[key]
		case given[key] == nil:
		case s.Values != nil:
			clean[key] = c.check(s.Values, given[key], append(path, key), code)
		case len(c.violations) < maxViolations:
			c.report(Violation{Path: append(path, key), Code: code, Unknown: true, Message: unknownKey(key, known)})
		}
	}
	for _, p := range s.Properties {
		value := given[p.Name]
		if value == nil || value == "null" && !p.Schema.takesText() {
			value = p.Schema.Default
		}
		if value != nil {
			clean[p.Name] = c.check(p.Schema, value, append(path, p.Name), code)
		} else if p.Required {
			c.report(Violation{Path: append(path, p.Name), Code: cmp.Or(p.Schema.Code, code), Message: "is required"})
		}
	}
	return clean
}

// takesText reports whether the string "null" could be meant as a value, such as
// a file's name. Where it could not, it is a client's way to write null.
func (s *Schema) takesText() bool {
	return s.Type == String || s.Type == Array && s.Items.takesText()
}

// matches compiles each pattern once. One that does not compile matches nothing.
func (c *checker) matches(pattern, text string) bool {
	re, ok := c.patterns[pattern]
	if !ok {
		if c.patterns == nil {
			c.patterns = map[string]*regexp.Regexp{}
		}
		re, _ = regexp.Compile(pattern)
		c.patterns[pattern] = re
	}
	return re != nil && re.MatchString(text)
}

func unknownKey(key string, known []string) string {
	if len(known) == 0 {
		return "is not known; none is taken"
	}
	if similar := Similar(key, known); similar != "" {
		return fmt.Sprintf("is not known; did you mean %s? (known: %s)", similar, strings.Join(known, ", "))
	}
	return fmt.Sprintf("is not known (known: %s)", strings.Join(known, ", "))
}

var typeNames = map[Type]string{
	String: "a string", Integer: "a whole number", Number: "a number",
	Boolean: "true or false", Array: "a list", Object: "an object",
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func show(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(clip.Line(v, 60))
	case []any:
		return typeNames[Array]
	case map[string]any:
		return typeNames[Object]
	}
	return clip.Line(fmt.Sprint(v), 60)
}
