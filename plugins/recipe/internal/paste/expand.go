package paste

import (
	"fmt"
	"maps"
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
		case p.Kind == "plus" || p.Kind == "star":
			value = strings.Join(arguments[i:], " ")
		default:
			value = arguments[i]
		}
		if p.Default != nil && (mayOmit || i >= len(arguments)) {
			if fallback := t.expand(in, *p.Default); i >= len(arguments) || hasMarker(fallback) {
				value = either(value, fallback)
			}
		}
		if p.Value != nil && mayOmit {
			if ofFlag := t.expand(in, *p.Value); hasMarker(ofFlag) {
				value = either(value, ofFlag)
			}
		}
		in.parameters[p.Name] = value
	}
	if r.Unknown || r.Unreadable != nil || m.Settings.Unknown {
		t.loseAll(in)
		t.lose(arguments...)
	}
	// just evaluates these whether or not the body uses them.
	for name := range m.Assignments {
		t.variable(scope{module: m}, name)
	}
	for _, a := range r.Attributes {
		t.expandAll(in, a.Exprs)
	}
	t.body(in, r)

	for _, d := range r.Dependencies {
		arguments, found := t.expandAll(in, d.Arguments), false
		for module, target := range m.Targets(d) {
			if target != r {
				found = true
				t.recipe(module, target, arguments, false)
			}
		}
		if !found {
			t.lose(append(arguments, t.mark(false, AnyContent))...)
		}
	}
}

func (t *tracer) body(in scope, r *just.Recipe) {
	var script strings.Builder
	isScript := r.IsScript(in.module)
	for _, fragments := range r.Body {
		var line string
		for _, f := range fragments {
			if f.Unknown {
				line += t.loseAll(in)
			}
			line += f.Text + strings.Join(t.expandAll(in, f.List), "")
		}
		if isScript {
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
	t.judge(script.String(), isScript && scriptIsShell(in.module, r, script.String()))
}

func linesAreShell(m *just.Module) bool {
	return m.Settings.Shell == nil || isShell(m.Settings.Shell.Command)
}

func scriptIsShell(m *just.Module, r *just.Recipe, script string) bool {
	if uses := r.Attribute("script"); len(uses) > 0 {
		return slices.ContainsFunc(uses[0], isShell) || len(uses[0]) == 0 && !m.Undumped.SetsInterpreter
	}
	if !r.Shebang {
		return !m.Undumped.SetsInterpreter // it is a script by `set default-script`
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
	switch {
	case e.Unknown:
		return t.loseAll(in)
	case e.List == nil:
		return e.Text
	case operator == "variable" && len(operands) == 1:
		return t.variable(in, operands[0].Text)
	case operator == "call" && len(operands) > 0:
		return t.call(in, operands[0].Text, operands[1:])
	}
	texts := t.expandAll(in, operands)
	switch operator {
	case "format":
		return strings.Join(texts, "")
	case "concatenate":
		return concatenate(in, texts, "")
	case "join":
		return concatenate(in, texts, "/")
	case "list", "list-concatenate":
		return strings.Join(texts, " ")
	case "if", "and":
		return either(texts[min(1, len(texts)):]...)
	case "or":
		return either(texts...)
	case "assert":
		if in.module.Settings.Lists {
			return either(texts[:min(1, len(texts))]...) // it evaluates to its condition
		}
		return ""
	case "evaluate", "not", "==", "!=", "=~", "!~":
		return unknown
	}
	return t.loseAll(in)
}

// concatenate expands + and /. On a list they repeat the other operand for each
// item, so a quote that they leave open is open for only every other item.
func concatenate(in scope, texts []string, separator string) string {
	text := strings.Join(texts, separator)
	if in.module.Settings.Lists && hasMarker(text) && leavesQuoteOpen(text) {
		return text + unparsable
	}
	return text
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

// lose is for texts that flow into something that the tracer cannot follow. Only
// a plain word is safe there. It returns a marker for what comes out.
func (t *tracer) lose(texts ...string) string {
	t.judge(strings.Join(texts, " "), false)
	return t.derive(false, texts...)
}

// loseAll is lose for all that an expression in that scope could refer to.
func (t *tracer) loseAll(in scope) string {
	return t.lose(append(slices.Collect(maps.Values(in.parameters)), t.mark(false, AnyContent))...)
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
