// Package just reads justfiles through `just --dump`, which runs none of their
// code, and builds the command line that runs one recipe and no other.
//
// The dump's form changes between versions of just. So each type here notes
// what it did not understand, and its users must then assume the worst.
//
// These keep other code from running:
//
//   - A name must equal a served recipe's, so it is no flag, path, VAR=value, alias or module,
//     and nothing of the caller's precedes it.
//   - Arguments are counted, so that none is read as a recipe. just 1.39 or later also gets --one.
//   - just gets --justfile, so "set fallback" and a parent folder's justfile have no effect.
//   - JUST_* variables are removed, and input is empty, so a [confirm] recipe fails.
//
// A parameter in an unknown form costs only its recipe. The tests run the real just 1.35, 1.40
// and 1.48. For 1.59 they read a recorded dump, unless that version is on PATH.
package just

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
)

// A Module is a justfile with its imports, or one that a `mod` line names.
type Module struct {
	Source      string
	Recipes     map[string]*Recipe
	Modules     map[string]*Module
	Assignments map[string]struct{ Value Expr }
	Settings    Settings
	// ModulePath is in the dumps of just 1.50 and later.
	ModulePath *string `json:"module_path"`

	// Undumped is what the dump leaves out, as found in the text of the files.
	Undumped Undumped `json:"-"`
	// lacksOne says that this just may be too old to know --one.
	lacksOne bool
}

// Undumped holds facts that may apply to a module.
type Undumped struct {
	// SetsInterpreter stands for `set script-interpreter`.
	SetsInterpreter bool
	// Functions names those that the justfile defines. They hide just's own of
	// the same name. AnyFunction says that some file could not be searched for them.
	Functions   []string
	AnyFunction bool
	// ReadsEnv says that a function may read environment variables.
	ReadsEnv bool
}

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

// Targets yields each recipe that a dependency of one of m's recipes may stand for, with its module.
func (m *Module) Targets(d Dependency) iter.Seq2[*Module, *Recipe] {
	return func(yield func(*Module, *Recipe) bool) {
		path := strings.Split(d.Recipe, "::")
		// Older dumps drop the module of a dependency, so each namesake counts.
		modules := slices.Collect(m.All())
		if len(path) > 1 {
			at := m
			for _, name := range path[:len(path)-1] {
				at = at.Modules[name]
				if at == nil {
					return
				}
			}
			modules = []*Module{at}
		}
		for _, module := range modules {
			if r := module.Recipes[path[len(path)-1]]; r != nil && !yield(module, r) {
				return
			}
		}
	}
}

// LoadsDotenv reports whether m asks for variables from a dotenv file or command.
func (m *Module) LoadsDotenv() bool { return m.Settings.dotenv }

// Settings are a module's `set` lines.
type Settings struct {
	Shell         *Interpreter
	DefaultScript bool `json:"default_script"`
	Lists         bool
	Unstable      bool
	// Unknown says that one is in use which could change how recipes run.
	Unknown bool `json:"-"`

	dotenv bool
}

// An Interpreter is a program that runs recipes.
type Interpreter struct{ Command string }

const knownSettings = `allow_duplicate_recipes allow_duplicate_variables default_list default_script export fallback
	guards ignore_comments indentation lazy lists no_cd no_exit_message positional_arguments quiet shell tempdir
	unstable windows_powershell windows_shell working_directory`

// UnmarshalJSON never fails: what it cannot read sets Unknown.
func (s *Settings) UnmarshalJSON(data []byte) error {
	type plain Settings
	if json.Unmarshal(data, (*plain)(s)) != nil {
		s.Unknown = true
	}
	for _, key := range otherKeys(data, knownSettings) {
		if strings.HasPrefix(key, "dotenv_") {
			s.dotenv = true
		} else {
			s.Unknown = true
		}
	}
	return nil
}

// otherKeys returns the keys of a JSON object that are not among the words of
// known, and whose values are not empty.
func otherKeys(data []byte, known string) (others []string) {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object) // what is no object has no keys
	names := strings.Fields(known)
	for key, value := range object {
		empty := slices.Contains([]string{"null", "false", `""`, "[]", "{}"}, string(value))
		if !empty && !slices.Contains(names, key) {
			others = append(others, key)
		}
	}
	slices.Sort(others)
	return others
}

// An Expr is a string, or a list such as ["call", "quote", ["variable", "p"]].
type Expr struct {
	Text string
	// List is nil for a string.
	List []Expr
	// Unknown says that it is neither.
	Unknown bool
}

// UnmarshalJSON takes null for an empty string.
func (e *Expr) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	*e = exprOf(value)
	return err
}

func exprOf(value any) (e Expr) {
	switch value := value.(type) {
	case nil:
	case string:
		e.Text = value
	case []any:
		for _, item := range value {
			e.List = append(e.List, exprOf(item))
		}
	default:
		e.Unknown = true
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
