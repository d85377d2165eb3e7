package paste

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/just"
)

// unknown stands for text that the author's code computes without any input.
const unknown = "x"

// A tracer expands expressions to text in which markers stand for inputs.
type tracer struct {
	risks     map[Input]Risk
	markers   []marker
	variables map[variable]string
	visited   map[visit]bool
}

type variable struct {
	module *just.Module
	name   string
}

type visit struct {
	recipe    *just.Recipe
	arguments string
}

// A scope is the setting of an expression.
type scope struct {
	module     *just.Module
	parameters map[string]string
}

// recipe traces r and what it depends on. With mayOmit, any argument may be
// absent, so that the default takes its place.
func (t *tracer) recipe(m *just.Module, r *just.Recipe, arguments []string, mayOmit bool) {
	key := visit{r, strings.Join(arguments, "\x00")}
	if t.visited[key] {
		return
	}
	t.visited[key] = true

	in := scope{m, map[string]string{}}
	for i, p := range r.Parameters {
		var value string
		switch {
		case i >= len(arguments):
		case p.Variadic():
			value = strings.Join(arguments[i:], " ")
		default:
			value = arguments[i]
		}
		if p.Default != nil && (mayOmit || i >= len(arguments)) {
			if fallback := t.expand(in, *p.Default); i >= len(arguments) || hasMarker(fallback) {
				value = either(value, fallback)
			}
		}
		in.parameters[p.Name] = value
	}
	t.body(in, r)

	for _, d := range r.Dependencies {
		arguments := t.expandAll(in, d.Arguments)
		// The dump drops the module of a dependency, so each namesake counts.
		for sub := range m.All() {
			if target := sub.Recipes[d.Recipe]; target != nil && target != r {
				t.recipe(sub, target, arguments, false)
			}
		}
	}
}

func (t *tracer) body(in scope, r *just.Recipe) {
	var script strings.Builder
	for _, fragments := range r.Body {
		var line string
		for _, f := range fragments {
			line += f.Text + strings.Join(t.expandAll(in, f.List), "")
		}
		if r.Shebang {
			script.WriteString(line + "\n")
			continue
		}
		// Each line has a shell of its own, unless a backslash joins it to the next.
		if script.Len() == 0 {
			line = strings.TrimLeft(line, "@-?")
		} else {
			line = strings.TrimLeft(line, " \t")
		}
		if n := len(fragments); n > 0 && strings.HasSuffix(fragments[n-1].Text, `\`) {
			script.WriteString(strings.TrimSuffix(line, `\`))
			continue
		}
		t.judge(script.String()+line, linesAreShell(in.module))
		script.Reset()
	}
	t.judge(script.String(), r.Shebang && scriptIsShell(in.module, r, script.String()))
}

func linesAreShell(m *just.Module) bool {
	return m.Settings.Shell == nil || isShell(m.Settings.Shell.Command)
}

func scriptIsShell(m *just.Module, r *just.Recipe, script string) bool {
	if uses := r.Attribute("script"); len(uses) > 0 {
		return slices.ContainsFunc(uses[0], isShell) || len(uses[0]) == 0 && !m.SetsInterpreter
	}
	shebang, _, _ := strings.Cut(strings.TrimPrefix(script, "#!"), "\n")
	for word := range strings.FieldsSeq(shebang) {
		if path.Base(word) != "env" && word[0] != '-' {
			return isShell(word)
		}
	}
	return false
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}, path.Base(program))
}

func (t *tracer) expandAll(in scope, exprs []just.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = t.expand(in, e)
	}
	return texts
}

func (t *tracer) expand(in scope, e just.Expr) string {
	operator, operands := e.Split()
	if len(operands) == 0 {
		return e.Text
	}
	if operator == "variable" {
		return t.variable(in, operands[0].Text)
	}
	texts := t.expandAll(in, operands)
	switch operator {
	case "concatenate", "format":
		return strings.Join(texts, "")
	case "join":
		return strings.Join(texts, "/")
	case "if", "and":
		return either(texts[1:]...)
	case "or":
		return either(texts...)
	case "assert":
		return ""
	case "call":
		return t.call(in, texts[0], texts[1:])
	}
	return t.derive(false, texts...)
}

func (t *tracer) variable(in scope, name string) string {
	if value, ok := in.parameters[name]; ok {
		return value
	}
	key := variable{in.module, name}
	if _, ok := t.variables[key]; !ok {
		t.variables[key] = unknown // for one of just's constants
		if assignment, ok := in.module.Assignments[name]; ok {
			t.variables[key] = t.expand(scope{module: in.module}, assignment.Value)
		}
	}
	return t.variables[key]
}

func (t *tracer) call(in scope, function string, arguments []string) string {
	if len(arguments) == 0 {
		return unknown
	}
	switch function {
	case "quote":
		return "'" + t.derive(true, arguments...) + "'"
	case "shell":
		t.judge(arguments[0], linesAreShell(in.module))
	case "env", "env_var", "env_var_or_default":
		if key, ok := strings.CutPrefix(arguments[0], just.ContentPrefix); ok {
			arguments = append(arguments, t.mark(false, Input{Name: key, Content: true}))
		}
	case "sha256", "sha256_file", "blake3", "blake3_file", "path_exists", "semver_matches", "error":
		return unknown
	}
	return t.derive(false, arguments...)
}

// either returns text that stands for any one of choices. Side by side, each
// keeps its own quoting, provided that none leaves a quote open.
func either(choices ...string) string {
	if slices.ContainsFunc(choices, leavesQuoteOpen) {
		return strings.Join(choices, "") + unparsable
	}
	return strings.Join(choices, "")
}

// A marker stands for text that comes from inputs.
type marker struct {
	inputs []Input
	// quoted says that just's quote() made the single quotes around it.
	quoted bool
}

func (t *tracer) mark(quoted bool, inputs ...Input) string {
	i := slices.IndexFunc(t.markers, func(m marker) bool { return m.quoted == quoted && slices.Equal(m.inputs, inputs) })
	if i < 0 {
		i, t.markers = len(t.markers), append(t.markers, marker{inputs, quoted})
	}
	return fmt.Sprintf("%s%d_", markerPrefix, i)
}

// derive returns a marker for a value that is computed from texts.
func (t *tracer) derive(quoted bool, texts ...string) string {
	var inputs []Input
	for _, i := range t.markersIn(strings.Join(texts, " ")) {
		for _, input := range t.markers[i].inputs {
			if !slices.Contains(inputs, input) {
				inputs = append(inputs, input)
			}
		}
	}
	if len(inputs) == 0 {
		return unknown
	}
	return t.mark(quoted, inputs...)
}
