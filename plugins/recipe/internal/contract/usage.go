package contract

import (
	"fmt"
	"slices"
	"strings"
)

// Usage returns the parameters as they follow the recipe's name in a usage
// line, and a line for each parameter or content key of which there is more to say.
func (c *Contract) Usage() (usage string, rules []string) {
	addRule := func(name string, facts ...string) {
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		if len(facts) > 0 {
			rules = append(rules, name+": "+strings.Join(facts, "; "))
		}
	}
	for _, p := range c.Parameters {
		usage += " " + p.usage()
		addRule(p.Name, p.Description, prefixed("matches ", p.Pattern))
	}
	for _, k := range c.Content {
		kind := string(k.Type)
		if k.Required {
			kind += ", required"
		}
		choices := prefixed("one of ", strings.Join(k.Enum, ", "))
		addRule("content."+k.Name, kind, k.Description, choices, prefixed("matches ", k.Pattern))
	}
	return usage, rules
}

func (p Parameter) usage() string {
	word := strings.TrimSpace(p.Option + " " + p.Name)
	switch {
	case p.Flag:
		word = p.Option
	case p.Default != nil:
		word += fmt.Sprintf("=%q", *p.Default)
	}
	if p.Variadic {
		word += "..."
	}
	if !p.Required {
		word = "[" + word + "]"
	}
	return word
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
