package targets

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// shellOperators are the words that only a shell understands. A command is run without one.
var shellOperators = []string{"&&", "||", "|", "|&", "&", ";", "<", ">", ">>", "2>", "2>&1", "&>"}

// shellWord returns the word of a command that was written for a shell, or "".
func shellWord(argv []string) string {
	for _, word := range argv[1:] {
		// find ends the command that it runs with a semicolon.
		if slices.Contains(shellOperators, word) && (word != ";" || filepath.Base(argv[0]) != "find") {
			return word
		}
	}
	// The words after a shell's script are only its arguments, so `sh -c make test` runs make alone.
	isShell := slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(argv[0]))
	if isShell && len(argv) > 3 && argv[1] == "-c" && !strings.Contains(argv[2], "$") && argv[3] != argv[0] {
		return argv[3]
	}
	return ""
}

// Definition returns a line for each command of the given kinds, in the project
// at root. With it come the scripts of package.json that the command names, and a
// digest of justfiles, which is the text of the project's, if it runs just.
func (c *Config) Definition(root string, justfiles func() string, kinds ...Kind) string {
	var text strings.Builder
	for _, kind := range kinds {
		for _, t := range c.With(kind) {
			argv := t.Argv(kind)
			fmt.Fprintf(&text, "%s of %s", kind, t.Name)
			if t.Dir != "." {
				fmt.Fprintf(&text, " in %s", t.Dir)
			}
			fmt.Fprintf(&text, ": %q", argv)
			words := strings.FieldsFunc(strings.Join(argv, " "), isSeparator)
			if slices.ContainsFunc(words, runsScripts) {
				text.WriteString(namedScripts(ReadPackageJSON(filepath.Join(root, t.Dir)).Scripts, words))
			}
			if slices.ContainsFunc(words, func(word string) bool { return filepath.Base(word) == "just" }) {
				fmt.Fprintf(&text, ", with the justfiles %.8x", sha256.Sum256([]byte(justfiles())))
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\n;&|()\"'", r) }

func runsScripts(word string) bool {
	return slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, filepath.Base(word))
}

// namedScripts describes the scripts that words name, and those that these name in turn.
func namedScripts(scripts map[string]string, words []string) string {
	var text strings.Builder
	seen := map[string]bool{}
	for i := 0; i < len(words); i++ {
		if script, ok := scripts[words[i]]; ok && !seen[words[i]] {
			seen[words[i]] = true
			fmt.Fprintf(&text, ", where %s is %q", words[i], script)
			if inner := strings.FieldsFunc(script, isSeparator); slices.ContainsFunc(inner, runsScripts) {
				words = append(words, inner...)
			}
		}
	}
	return text.String()
}
