// Package just reads justfiles through `just --dump`, which runs none of their
// code, and builds the command line that runs one recipe and no other.
package just

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// A Module is a justfile with its imports, or one that a `mod` line names.
type Module struct {
	Source      string
	Recipes     map[string]*Recipe
	Modules     map[string]*Module
	Assignments map[string]struct{ Value Expr }
	Settings    struct {
		Shell          *Interpreter
		DotenvLoad     bool    `json:"dotenv_load"`
		DotenvRequired bool    `json:"dotenv_required"`
		DotenvOverride bool    `json:"dotenv_override"`
		DotenvFilename *string `json:"dotenv_filename"`
		DotenvPath     *string `json:"dotenv_path"`
	}
	// SetsInterpreter says that `set script-interpreter`, which the dump
	// leaves out, may apply here.
	SetsInterpreter bool `json:"-"`
}

// An Interpreter is a program that runs recipes.
type Interpreter struct{ Command string }

// All yields m and the modules below it, in a fixed order.
func (m *Module) All() iter.Seq[*Module] {
	all := []*Module{m}
	for i := 0; i < len(all); i++ {
		for _, name := range slices.Sorted(maps.Keys(all[i].Modules)) {
			all = append(all, all[i].Modules[name])
		}
	}
	return slices.Values(all)
}

// LoadsDotenv reports whether m asks for a dotenv file.
func (m *Module) LoadsDotenv() bool {
	s := m.Settings
	return s.DotenvLoad || s.DotenvRequired || s.DotenvOverride || s.DotenvFilename != nil || s.DotenvPath != nil
}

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
	// Shebang says that the body runs as one script, and not line by line.
	Shebang bool
}

// A Dependency names its recipe without the module.
type Dependency struct {
	Recipe    string
	Arguments []Expr
}

// A Parameter belongs to a Recipe.
type Parameter struct {
	Name string
	// Kind is singular, plus or star.
	Kind          string
	Default       *Expr
	Help, Pattern string
	// Long and Short make the parameter an option, and Value makes it a flag.
	Long, Short string
	Value       *string
}

// Variadic reports whether p takes all the remaining arguments.
func (p Parameter) Variadic() bool { return p.Kind != "singular" }

// Required reports whether a call must give p.
func (p Parameter) Required() bool { return p.Default == nil && p.Kind != "star" }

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
}

// UnmarshalJSON reads a bare name, or an object with the name as its one key.
func (a *Attribute) UnmarshalJSON(data []byte) error {
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) != nil {
		return json.Unmarshal(data, &a.Name)
	}
	for name, value := range object {
		a.Name = name
		switch name {
		case "group":
			a.Arguments = []string{""}
			return json.Unmarshal(value, &a.Arguments[0])
		case "metadata":
			return json.Unmarshal(value, &a.Arguments)
		case "script":
			var script *Interpreter
			if err := json.Unmarshal(value, &script); err != nil || script == nil {
				return err
			}
			a.Arguments = []string{script.Command}
		}
	}
	return nil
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

// An Expr is a string, or a list such as ["call", "quote", ["variable", "p"]].
type Expr struct {
	Text string
	// List is nil for a string.
	List []Expr
}

// UnmarshalJSON takes anything but a string or a list for an empty string.
func (e *Expr) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	*e = exprOf(value)
	return err
}

func exprOf(value any) (e Expr) {
	e.Text, _ = value.(string)
	list, _ := value.([]any)
	for _, item := range list {
		e.List = append(e.List, exprOf(item))
	}
	return e
}

// Split returns the operator and the operands of a list, and nothing for a string.
func (e Expr) Split() (operator string, operands []Expr) {
	if len(e.List) == 0 {
		return "", nil
	}
	return e.List[0].Text, e.List[1:]
}
