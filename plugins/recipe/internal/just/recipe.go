package just

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Recipe is as just dumps it.
type Recipe struct {
	Name string
	// Namepath includes the modules: sub::inner.
	Namepath     string
	Doc          string
	Private      bool
	Attributes   []Attribute
	Parameters   []Parameter
	Dependencies []Dependency
	// Body holds lines of fragments. An interpolation is a list of one Expr.
	Body [][]Expr
	// Shebang says that the body begins with #!, or has the attribute [script].
	Shebang bool

	// Unreadable says why lds cannot tell what the recipe takes, if it cannot.
	Unreadable error `json:"-"`
	// Unknown says that the recipe has something that could change how it runs.
	Unknown bool `json:"-"`
}

const knownRecipeKeys = "attributes body dependencies doc name namepath parameters priors private quiet shebang"

// UnmarshalJSON never fails, so that a form which lds does not know costs only its recipe.
func (r *Recipe) UnmarshalJSON(data []byte) error {
	type plain Recipe
	r.Unreadable = json.Unmarshal(data, (*plain)(r))
	r.Unknown = len(otherKeys(data, knownRecipeKeys)) > 0
	for _, a := range r.Attributes {
		r.Unknown = r.Unknown || a.unknown
		if a.unknown && a.Name == "metadata" {
			r.Unreadable = fmt.Errorf("its [%s] has an unknown form", a.Name)
		}
	}
	for _, p := range r.Parameters {
		if p.unreadable != nil {
			r.Unreadable = fmt.Errorf("its parameter %s has an unknown form: %w", p.Name, p.unreadable)
		}
	}
	return nil
}

// IsScript reports whether the body runs as one script, and not line by line.
func (r *Recipe) IsScript(m *Module) bool {
	return len(r.Attribute("shell")) == 0 && (r.Shebang || m.Settings.DefaultScript)
}

// Attribute returns the arguments of each attribute of that name.
func (r *Recipe) Attribute(name string) (uses [][]string) {
	for _, a := range r.Attributes {
		if a.Name == name {
			uses = append(uses, a.Arguments)
		}
	}
	return uses
}

// InGroup reports whether r has the attribute [group(name)].
func (r *Recipe) InGroup(name string) bool {
	return slices.Contains(slices.Concat(r.Attribute("group")...), name)
}

// A Dependency is a recipe that runs with another. See [Module.Targets].
type Dependency struct {
	Recipe    string
	Arguments []Expr
}

// A Parameter belongs to a Recipe.
type Parameter struct {
	Name string
	// Kind is singular, plus or star.
	Kind    string
	Default *Expr
	Help    string
	// Pattern is a regular expression. A list of them is joined into one.
	Pattern string `json:"-"`
	// Long and Short make the parameter an option. Flag or Value then makes it take no value.
	Long, Short string
	Flag        bool
	Value       *Expr
	// Multiple lets an option be given several times. Min and Max bound the number of values.
	Multiple bool
	Min      int
	Max      *int

	unreadable error
}

const knownParameterKeys = "default export flag help kind long max min multiple name pattern short value"

// UnmarshalJSON never fails, as that would leave the rest of the recipe unread.
func (p *Parameter) UnmarshalJSON(data []byte) error {
	type plain Parameter
	dumped := struct {
		*plain
		Pattern Expr
	}{plain: (*plain)(p)}
	p.unreadable = json.Unmarshal(data, &dumped)

	// Since just 1.55, the pattern is a list of alternatives.
	others, alternatives := otherKeys(data, knownParameterKeys), []string{}
	for _, pattern := range append(dumped.Pattern.List, dumped.Pattern) {
		if pattern.Unknown {
			others = append(others, "pattern")
		}
	}
	for _, pattern := range dumped.Pattern.List {
		alternatives = append(alternatives, pattern.Text)
	}
	p.Pattern = dumped.Pattern.Text + strings.Join(alternatives, "")
	if len(alternatives) > 1 {
		p.Pattern = "(?:" + strings.Join(alternatives, ")|(?:") + ")"
	}
	if !slices.Contains([]string{"singular", "plus", "star"}, p.Kind) {
		others = append(others, "kind")
	}
	if len(others) > 0 {
		p.unreadable = fmt.Errorf("cannot read %s", strings.Join(others, ", "))
	}
	return nil
}

// Variadic reports whether p takes several values.
func (p Parameter) Variadic() bool { return p.Kind != "singular" || p.Multiple }

// IsFlag reports whether p is an option that takes no value.
func (p Parameter) IsFlag() bool { return p.Flag || p.Value != nil }

// Required reports whether a call must give p.
func (p Parameter) Required() bool {
	return p.Default == nil && !p.Flag && (p.Kind != "star" || p.Min > 0)
}

// Option returns p's spelling as an option, or "" if it is positional.
func (p Parameter) Option() string {
	switch {
	case p.Long != "":
		return "--" + p.Long
	case p.Short != "":
		return "-" + p.Short
	}
	return ""
}

// An Attribute is one item in square brackets above a recipe.
type Attribute struct {
	Name string
	// Arguments holds those of a group or of metadata, or a script's command.
	Arguments []string
	// Exprs holds the expressions that just evaluates when the recipe runs.
	Exprs []Expr

	unknown bool
}

// inertAttributes neither evaluate anything when a recipe runs, nor choose its
// interpreter in a way that Recipe.IsScript does not know.
const inertAttributes = `android arg continue default doc dragonfly exit-message extension freebsd linux macos netbsd
	no-cd no-exit-message no-quiet openbsd parallel positional-arguments private shell unix windows`

// UnmarshalJSON reads a bare name, or an object with the name as its one key. It never fails.
func (a *Attribute) UnmarshalJSON(data []byte) error {
	var object map[string]json.RawMessage
	value := json.RawMessage("null")
	if json.Unmarshal(data, &object) != nil {
		_ = json.Unmarshal(data, &a.Name) // without a name, it is unknown
	}
	for name := range object {
		a.Name, value = name, object[name]
	}
	a.unknown = len(object) > 1 || a.read(value) != nil
	return nil
}

func (a *Attribute) read(value json.RawMessage) error {
	switch a.Name {
	case "group":
		a.Arguments = []string{""}
		return json.Unmarshal(value, &a.Arguments[0])
	case "metadata":
		return json.Unmarshal(value, &a.Arguments)
	case "script":
		var script *Interpreter
		err := json.Unmarshal(value, &script)
		if script != nil {
			a.Arguments = []string{script.Command}
		}
		return err
	case "confirm", "timestamp", "working-directory":
		a.Exprs = make([]Expr, 1)
		return json.Unmarshal(value, &a.Exprs[0])
	case "env":
		return json.Unmarshal(value, &a.Exprs)
	case "cache":
		var parts map[string]Expr
		err := json.Unmarshal(value, &parts)
		for _, part := range parts {
			a.Exprs = append(a.Exprs, part)
		}
		return err
	}
	if !slices.Contains(strings.Fields(inertAttributes), a.Name) {
		return fmt.Errorf("unknown attribute %q", a.Name)
	}
	return nil
}
