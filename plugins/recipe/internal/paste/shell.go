package paste

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	markerPrefix = "lds_pasted_"
	// unparsable, anywhere in a script, makes all of its markers count as unquoted.
	unparsable = "\x00"
)

// arithmeticTests are the operators of [[ ]] that evaluate their operands.
var arithmeticTests = []syntax.BinTestOperator{
	syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr,
}

func hasMarker(text string) bool { return strings.Contains(text, markerPrefix) }

func (t *tracer) markersIn(text string) (found []int) {
	for _, rest := range strings.Split(text, markerPrefix)[1:] {
		number, _, _ := strings.Cut(rest, "_")
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(t.markers) {
			found = append(found, i)
		}
	}
	return found
}

func leavesQuoteOpen(text string) bool {
	return strings.Count(text, "'")%2+strings.Count(text, `"`)%2+strings.Count(text, "`")%2 > 0 ||
		strings.HasSuffix(text, `\`)
}

// judge records the risk of each marker in a script.
func (t *tracer) judge(script string, shell bool) {
	if !hasMarker(script) {
		return
	}
	unplaced := map[int]int{}
	for _, i := range t.markersIn(script) {
		unplaced[i]++
	}
	record := func(i int, risk Risk) {
		for _, input := range t.markers[i].inputs {
			t.risks[input] |= risk
		}
	}
	if shell && !strings.Contains(script, unparsable) {
		eachQuotedText(script, func(text string, quotes Risk) {
			for _, i := range t.markersIn(text) {
				switch {
				case !t.markers[i].quoted:
					record(i, quotes)
				case quotes != InSingleQuotes || text != markerPrefix+strconv.Itoa(i)+"_":
					continue // other quotes have undone those of quote()
				}
				unplaced[i]--
			}
		})
	}
	for i, n := range unplaced {
		if n > 0 {
			record(i, Bare)
		}
	}
}

// eachQuotedText finds the texts that are in quotes, and are read only once.
func eachQuotedText(script string, found func(text string, quotes Risk)) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return
	}
	code := map[syntax.Node]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			for _, word := range codeArguments(n.Args) {
				code[word] = true
			}
		case *syntax.Word:
			return !code[n]
		case *syntax.SglQuoted:
			if !n.Dollar {
				found(n.Value, InSingleQuotes)
			}
		case *syntax.DblQuoted:
			for _, part := range n.Parts {
				if lit, ok := part.(*syntax.Lit); ok {
					found(lit.Value, InDoubleQuotes)
				}
			}
		case *syntax.CmdSubst:
			return !n.Backquotes // a backquote ends them even inside single quotes
		case *syntax.Redirect:
			return n.Op != syntax.Hdoc && n.Op != syntax.DashHdoc // any line could end the document
		case *syntax.BinaryTest:
			return !slices.Contains(arithmeticTests, n.Op)
		case *syntax.Assign:
			return n.Index == nil
		case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			return false
		}
		return true
	})
}

// codeArguments returns the words of a command that a well-known program runs as code.
func codeArguments(words []*syntax.Word) []*syntax.Word {
	for i, word := range words {
		var code []*syntax.Word
		switch program, rest := strings.TrimRight(path.Base(word.Lit()), "0123456789."), words[i+1:]; {
		case program == "ssh", (program == "eval" || program == "trap") && (i == 0 || words[i-1].Lit() == "command"):
			code = rest
		case isShell(program), program == "python":
			code = inlineCode(rest, "c")
		case program == "node", program == "perl", program == "ruby":
			code = inlineCode(rest, "eEp")
		}
		if len(code) > 0 {
			return code
		}
	}
	return nil
}

// inlineCode returns the first operand of an interpreter, if a flag with one
// of the letters comes before it.
func inlineCode(arguments []*syntax.Word, letters string) []*syntax.Word {
	inline := false
	for i := 0; i < len(arguments); i++ {
		switch flag := arguments[i].Lit(); {
		case strings.HasPrefix(flag, "--"):
			inline = inline || flag == "--eval" || flag == "--print"
		case strings.HasPrefix(flag, "-"):
			inline = inline || strings.ContainsAny(flag, letters)
			if strings.HasSuffix(flag, "o") {
				i++ // as in -o pipefail
			}
		case inline:
			return arguments[i : i+1]
		default:
			return nil
		}
	}
	return nil
}
