package paste

import (
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/just"
)

// passingFunctions are just's functions that run nothing, and whose result may hold text of their arguments.
var passingFunctions = strings.Fields(`absolute_path append canonicalize capitalize choose clean datetime datetime_utc
	encode_uri_component extension file_name file_stem join join_list kebabcase lowercamelcase lowercase
	parent_dir parent_directory prepend read replace replace_regex require shoutykebabcase shoutysnakecase show
	snakecase split style titlecase trim trim_end trim_end_match trim_end_matches trim_start trim_start_match
	trim_start_matches uppercamelcase uppercase which without_extension`)

// sealingFunctions run nothing either, and their result holds no text of their arguments.
var sealingFunctions = strings.Fields(`blake3 blake3_file bool error len path_exists semver_matches sha256 sha256_file`)

// call expands a call of a function.
func (t *tracer) call(in scope, function string, operands []just.Expr) string {
	arguments := t.expandAll(in, operands)
	switch undumped := in.module.Undumped; {
	case undumped.AnyFunction || slices.Contains(undumped.Functions, function):
		// The dump does not have the body of a function that the justfile defines.
		if undumped.ReadsEnv {
			arguments = append(arguments, t.mark(false, AnyContent))
		}
	case len(arguments) == 0, slices.Contains(sealingFunctions, function):
		return unknown
	case slices.Contains(passingFunctions, function):
		return t.derive(false, arguments...)
	case function == "quote":
		return "'" + t.derive(true, arguments...) + "'"
	case function == "shell":
		t.judge(arguments[0], linesAreShell(in.module))
		return t.derive(false, arguments...)
	case function == "env", function == "env_var", function == "env_var_or_default":
		if operands[0].List != nil {
			arguments = append(arguments, t.mark(false, AnyContent)) // the name is computed
		} else if key, ok := strings.CutPrefix(arguments[0], just.ContentPrefix); ok {
			arguments = append(arguments, t.mark(false, Input{Name: key, Content: true}))
		}
		return t.derive(false, arguments...)
	}
	return t.lose(arguments...)
}
