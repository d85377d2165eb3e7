package delegate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// launcher matches the programs that take code or settings from the folder that they run in.
var launcher = regexp.MustCompile(`^(?:(?:ba|da|z|k)?sh|(?:python|pypy|ruby|perl|php|lua)[\d.]*|node|deno|bunx?|` +
	`np[mx]|pnp[mx]|yarn|npm-merge-driver|prettier|eslint|uvx?|poetry|pipenv|pdm|hatch|bundle|rake|` +
	`g?make|just|task|cargo|go|gradle|mvn|java|dotnet|mix|Rscript|nix|mise|direnv)$`)

// confineCommands puts the wrapper in front of each filter and merge driver that may
// run code from the checkout. Others, such as git-lfs and git-crypt, need the user's keys, and stay as they are.
func (g *Guard) confineCommands(ctx context.Context) {
	if monitor := g.config.Get("core.fsmonitor"); g.mayRunEditable(monitor) {
		g.set("core.fsmonitor", "") // git then looks at the files itself
	}
	for _, step := range []string{"clean", "smudge", "process"} {
		for name, command := range g.config.Sections("filter", step) {
			if !g.mayRunEditable(command) {
				continue
			}
			placeholders := "f"
			if step == "process" {
				placeholders = ""
			}
			g.set("filter."+name+"."+step, g.confined(ctx, name, command, placeholders))
			g.require(name)
		}
	}
	for name, command := range g.config.Sections("merge", "driver") {
		if g.mayRunEditable(command) {
			g.set("merge."+name+".driver", g.confined(ctx, name, command, "OABLPSXY"))
		}
	}
}

// require makes the failure of a filter that of git. A filter may fail only because
// it is confined, and git would otherwise commit in silence what it was to strip or encrypt.
func (g *Guard) require(filter string) {
	prefix := "filter." + filter + "."
	g.set(prefix+"required", "true")
	for _, step := range []string{"clean", "smudge"} {
		if g.config.Get(prefix+step) == "" && g.config.Get(prefix+"process") == "" {
			g.set(prefix+step, "cat")
		}
	}
}

// mayRunEditable reports whether a shell command names a file of a working tree,
// or a program that looks for code there. When in doubt it says yes.
func (g *Guard) mayRunEditable(command string) bool {
	if strings.ContainsAny(command, "$`") {
		return true
	}
	isBreak := func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }
	for _, part := range strings.FieldsFunc(command, isBreak) {
		words := strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune(" \t\"'=<>", r) })
		for i, word := range words {
			path := roots.Abs(g.checkout.Path, word)
			_, missing := os.Lstat(path)
			// A script that is not there yet may come with the merge that runs it.
			isPath := missing == nil || strings.HasPrefix(word, "./") || strings.Contains(word, "/") && i == 0
			if launcher.MatchString(filepath.Base(word)) || isPath && g.inWorkingTree(path) {
				return true
			}
		}
	}
	return false
}

// inWorkingTree reports whether path, or where it leads, is among the files of a checkout.
func (g *Guard) inWorkingTree(path string) bool {
	return slices.ContainsFunc([]string{path, roots.Real(path)}, func(path string) bool {
		_, inTree := g.checkout.Holding(path)
		return inTree && !roots.Within(g.checkout.CommonDir, path)
	})
}

// confined returns a shell command that runs command behind the wrapper.
// placeholders are the letters that git replaces after a percent sign in it.
func (g *Guard) confined(ctx context.Context, name, command, placeholders string) string {
	wrapper, err := sdk.Wrapper(ctx, g.session)
	if err != nil {
		wrapper = []string{"/bin/sh", "-c", `echo "$0" >&2; exit 1`, "lds: " + name + " cannot be confined: " + err.Error()}
	}
	// Git quotes what it puts in, so each value goes in as an argument, outside the quoted command.
	var replacements []string
	var arguments strings.Builder
	for i, letter := range placeholders {
		placeholder, argument := "%"+string(letter), fmt.Sprintf(`"$%d"`, i+1)
		replacements = append(
			replacements,
			`"`+placeholder+`"`,
			argument,
			"'"+placeholder+"'",
			argument,
			placeholder,
			argument,
		)
		arguments.WriteString(" " + placeholder)
	}
	if placeholders != "" {
		command = strings.NewReplacer(append(replacements, "%%", "%")...).Replace(command)
	}
	var words []string
	for _, word := range slices.Concat(wrapper, []string{"--name=" + name, "--", "/bin/sh", "-c", command, "sh"}) {
		words = append(words, shellquote.Word(word))
	}
	line := strings.Join(words, " ")
	if placeholders != "" {
		line = strings.ReplaceAll(line, "%", "%%")
	}
	return line + arguments.String()
}
