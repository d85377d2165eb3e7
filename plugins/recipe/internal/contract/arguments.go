package contract

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/schema"
)

// Positional checks a call whose arguments are as they would follow the
// recipe's name on just's command line. The error lists every violation.
func (c *Contract) Positional(args []string, content map[string]string) (Call, error) {
	check := c.checker()
	if c.recipe.HasOptions() {
		args = check.takeOptions(args)
	}
	given, taken := len(args), 0
	for _, p := range c.Parameters {
		if p.Option != "" || len(args) == 0 {
			continue
		}
		n := 1
		if p.Variadic {
			n = len(args)
		}
		check.call.Values[p.Name], args, taken = args[:n], args[n:], taken+n
	}
	if len(args) > 0 {
		check.fail("args", "has %d positional values, and %s takes at most %d", given, c.recipe.Namepath, taken)
	}
	return check.finish(content)
}

// takeOptions binds the options among args, and returns the rest.
func (c *checker) takeOptions(args []string) (positional []string) {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return append(positional, args[i+1:]...)
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			positional = append(positional, args[i])
			continue
		}
		option, value, joined := strings.Cut(args[i], "=")
		p, known := c.option(option)
		switch {
		case !known:
			c.fail("args", `has the unknown option %s; put "--" before a value that begins with a dash`, clip.Line(option, 60))
		case c.call.Values[p.Name] != nil && !p.Variadic:
			c.fail(p.Name, "is given twice")
		case p.Flag && joined:
			c.fail(p.Name, "is a flag, and takes no value")
		case p.Flag || joined:
			c.call.Values[p.Name] = append(c.call.Values[p.Name], value)
		case i+1 < len(args):
			i++
			c.call.Values[p.Name] = append(c.call.Values[p.Name], args[i])
		default:
			c.fail(p.Name, "needs a value after %s", option)
		}
	}
	return positional
}

func (c *Contract) option(spelling string) (Parameter, bool) {
	for i, p := range c.recipe.Parameters {
		if p.Long != "" && spelling == "--"+p.Long || p.Short != "" && spelling == "-"+p.Short {
			return c.Parameters[i], true
		}
	}
	return Parameter{}, false
}

// Named checks a call of the recipe's own tool, whose arguments [Contract.Schema]
// describes. The error lists every violation.
func (c *Contract) Named(arguments json.RawMessage) (Call, error) {
	// This pass settles the shape alone, and leaves the rules to the pass that both kinds of call share.
	shape := &schema.Schema{Type: schema.Object}
	for _, p := range c.Parameters {
		p.Pattern, p.Default = "", nil
		shape.Properties = append(shape.Properties, schema.Property{Name: p.Name, Schema: p.schema()})
	}
	if len(c.Content) > 0 {
		anyKeys := &schema.Schema{Type: schema.Object, Values: &schema.Schema{Type: schema.String}}
		shape.Properties = append(shape.Properties, schema.Property{Name: contentProperty, Schema: anyKeys})
	}
	clean, violations := shape.Check(arguments)
	check := c.checker()
	check.violations = slices.DeleteFunc(slices.Clone(violations),
		func(v schema.Violation) bool { return len(v.Path) == 0 })
	if len(check.violations) < len(violations) {
		check.fail("the arguments", "must be an object")
	}

	given := texts(clean)
	for _, p := range c.Parameters {
		switch text, ok := given[p.Name]; {
		case !ok, p.Flag && text == "false":
		case p.Variadic && !p.Flag:
			var items []string
			_ = json.Unmarshal([]byte(text), &items) // Check has made it a list of strings
			check.call.Values[p.Name] = items
		default:
			check.call.Values[p.Name] = []string{text}
		}
	}
	if len(c.Content) == 0 {
		return check.finish(nil)
	}
	return check.finish(texts(json.RawMessage(given[contentProperty])))
}
