package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/plugins/recipe/internal/paste"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/schema"
)

// CodeUnsafe is the error code for a value that a recipe would run as code.
const CodeUnsafe = "unsafe_argument"

const (
	// maxValue is just under what Linux takes as one argument or variable.
	maxValue      = 127 << 10
	maxViolations = 50
)

// A Call is arguments and content that keep a contract.
type Call struct {
	Values just.Values
	// Env holds the content, as NAME=value.
	Env []string
}

// A checker gathers all that is wrong with a call.
type checker struct {
	*Contract
	call       Call
	violations []schema.Violation
	risks      paste.RiskTable
}

func (c *Contract) checker() *checker {
	return &checker{Contract: c, call: Call{Values: just.Values{}}}
}

func (c *checker) fail(subject, format string, args ...any) {
	c.add(schema.Violation{Path: []string{subject}, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) add(v schema.Violation) {
	if len(c.violations) < maxViolations {
		c.violations = append(c.violations, v)
	}
}

// conform checks value against s, and returns it coerced.
func (c *checker) conform(s *schema.Schema, value any, subject string) json.RawMessage {
	data, _ := json.Marshal(value) // it came from JSON
	clean, violations := s.Check(data)
	for _, v := range violations {
		v.Path = append([]string{subject}, v.Path...)
		c.add(v)
	}
	return clean
}

func (c *checker) finish(content map[string]string) (Call, error) {
	c.checkValues()
	c.checkContent(content)
	if len(c.violations) > 0 {
		return Call{}, sdk.InvalidArguments(c.violations)
	}
	return c.call, nil
}

func (c *checker) checkValues() {
	var omitted []Parameter
	for _, p := range c.Parameters {
		given := c.call.Values[p.Name]
		if len(given) == 0 {
			if p.Required && !c.faulted(p.Name) {
				c.fail(p.Name, "is required")
			} else if !p.Required && p.Option == "" {
				omitted = append(omitted, p)
			}
			continue
		}
		if p.Option == "" {
			c.fillIn(omitted, p)
			omitted = nil
		}
		if len(given) < p.Min {
			c.fail(p.Name, "needs at least %d values", p.Min)
		} else if p.Max != nil && len(given) > *p.Max {
			c.fail(p.Name, "takes at most %d values", *p.Max)
		}
		one := &schema.Schema{Type: schema.String, Pattern: anchored(p.Pattern)}
		for _, value := range given {
			// A flag's value and a default are the author's own text.
			if !p.Flag && (p.Default == nil || value != *p.Default) {
				c.conform(one, value, p.Name)
				c.checkText(p.Name, paste.Input{Name: p.Name}, value)
			}
		}
	}
}

func (c *checker) faulted(name string) bool {
	return slices.ContainsFunc(c.violations, func(v schema.Violation) bool { return v.Path[0] == name })
}

// fillIn passes the defaults of the parameters before next, as just cannot skip a position.
func (c *checker) fillIn(omitted []Parameter, next Parameter) {
	for _, p := range omitted {
		if p.Default == nil {
			c.fail(p.Name, "must be given with %s, since its default is computed and just cannot skip a position", next.Name)
		} else {
			c.call.Values[p.Name] = []string{*p.Default}
		}
	}
}

func (c *checker) checkContent(content map[string]string) {
	declared, spelled := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		upper := strings.ToUpper(name)
		switch {
		case !isKey(name):
			c.fail("invalid content key", "'%s': must match %s", clip.Line(name, 60), keyPattern)
			continue
		case spelled[upper] != "":
			c.fail("content."+name, "and content.%s would be the same variable; give one", spelled[upper])
			continue
		}
		spelled[upper] = name
		value := content[name]
		if key, ok := c.key(name); ok {
			name = key.Name
		}
		declared[name] = value
	}
	if len(c.Content) > 0 {
		declared = texts(c.conform(c.contentSchema(), declared, contentProperty))
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		upper := strings.ToUpper(name)
		c.checkText("content."+name, paste.Input{Name: upper, Content: true}, declared[name])
		c.call.Env = append(c.call.Env, just.ContentPrefix+upper+"="+declared[name])
	}
}

// texts returns the members of a JSON object as a shell would see them.
func texts(object json.RawMessage) map[string]string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // what is no object has no members
	all := map[string]string{}
	for name, raw := range members {
		text := string(raw)
		if text != "null" {
			_ = json.Unmarshal(raw, &text) // a number or a boolean stays as written
			all[name] = text
		}
	}
	return all
}

// checkText refuses a value that could not reach the recipe as the text it is.
func (c *checker) checkText(subject string, input paste.Input, value string) {
	if len(value) > maxValue {
		message := fmt.Sprintf("is over %d KiB; write it to a file, and pass the path", maxValue>>10)
		c.add(schema.Violation{Path: []string{subject}, Code: sdk.CodeTooLarge, Message: message})
		return
	}
	if strings.ContainsRune(value, 0) {
		c.fail(subject, "cannot hold a NUL byte")
		return
	}
	if c.risks == nil {
		c.risks = paste.Risks(c.module, c.recipe)
	}
	offender, unsafe := c.risks.Of(input).Offender(value)
	if !unsafe {
		return
	}
	remedy := fmt.Sprintf(
		`write {{quote(%[1]s)}} with no quotes around it, or declare $%[1]s and read it as the variable "$%[1]s"`,
		input.Name,
	)
	if input.Content {
		remedy = fmt.Sprintf(`read it as the variable "$%s%s"`, just.ContentPrefix, input.Name)
	}
	c.add(schema.Violation{Path: []string{subject}, Code: CodeUnsafe, Message: fmt.Sprintf(
		"holds %q, which could be interpreted, since the recipe pastes it into code without safe quoting, "+
			"or passes it where lds cannot follow. Pass a plain value, or ask the recipe's author to %s",
		offender, remedy,
	)})
}
