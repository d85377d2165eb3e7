package starter

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/targets"
)

// A nodePackage is a folder with a package.json.
type nodePackage struct {
	folder
	targets.PackageJSON
	manager manager
}

// runsMembers matches a script that only has the members of a workspace run theirs.
var runsMembers = regexp.MustCompile(
	`(^| )(--filter|-F|-r|--recursive|--workspaces?|-ws|workspaces?|turbo|lerna|nx)([ =]|$)`)

// node returns the folder's project. The members of a workspace are projects too, with only their tests and lint,
// where the root has no script for those, or one that would run a member's that cannot pass.
func (f folder) node() []project {
	root := nodePackage{f, targets.ReadPackageJSON(f.path(".")), f.manager()}
	var members []nodePackage
	for _, m := range f.members(f.workspaces(), "package.json") {
		members = append(members, nodePackage{m, targets.ReadPackageJSON(m.path(".")), root.manager})
	}
	tested := slices.DeleteFunc(slices.Clone(members), func(m nodePackage) bool { return m.testScript() == "" })
	isPlain := func(m nodePackage) bool {
		t := m.test()
		return t.onlyWhen == "" && t.before == nil && t.command == m.manager.run+" test"+m.manager.separator
	}
	membersTest := len(tested) > 0 && (root.testScript() == "" ||
		runsMembers.MatchString(root.Scripts[root.testScript()]) && len(slices.DeleteFunc(tested, isPlain)) > 0)

	text := line(targets.Setup, root.manager.setup) + root.format()
	text += cmp.Or(root.lint(), suggestion("Once package.json has a lint script", root.script(targets.Lint, "lint")))
	needsBuild := root.needsBuild(members)
	if !membersTest {
		t := root.test()
		if needsBuild {
			t.before = append(t.before, root.manager.run+" build")
		}
		text += t.String()
	}
	found := []project{{f.dir, "npm", text}}
	for _, m := range members {
		text := ""
		if root.lint() == "" {
			text = m.lint()
		}
		if membersTest && m.testScript() != "" {
			t := m.test()
			if up, _ := filepath.Rel(m.dir, f.dir); needsBuild {
				t.before = append(t.before, "(cd "+up+" && "+root.manager.run+" build)")
			}
			text += t.String()
		}
		// A member's lint script that CI does not run is often one that nobody has set up.
		if text != "" && (membersTest || f.ciRuns(`\blint\b`)) {
			found = append(found, project{m.dir, "npm", text})
		}
	}
	return found
}

var (
	pnpmPackages = regexp.MustCompile(`(?m)^packages:.*\n((?:[ \t#-].*\n?|\r?\n)*)`)
	listItem     = regexp.MustCompile(`(?m)^\s*- *["']?([^"'#\r\n]*[^"'#\s])`)
)

// workspaces returns the patterns for the members' folders.
func (f folder) workspaces() (patterns []string) {
	if list := pnpmPackages.FindStringSubmatch(f.read("pnpm-workspace.yaml")); list != nil {
		for _, item := range listItem.FindAllStringSubmatch(list[1], -1) {
			patterns = append(patterns, item[1])
		}
		return patterns
	}
	// The field has one of two forms.
	var plain struct{ Workspaces []string }
	var nested struct{ Workspaces struct{ Packages []string } }
	_ = json.Unmarshal([]byte(f.read("package.json")), &plain)
	_ = json.Unmarshal([]byte(f.read("package.json")), &nested)
	return append(plain.Workspaces, nested.Workspaces.Packages...)
}

var builtEntry = regexp.MustCompile(`"(main|import|require|default)"\s*:\s*"(\./)?(dist|build|lib|out)/`)

// needsBuild reports whether CI builds before it tests, and some package is imported from the output of a build.
func (p nodePackage) needsBuild(members []nodePackage) bool {
	const runs = `\b(npm|pnpm|yarn|bun) (run )?`
	return p.Scripts["build"] != "" && !watches.MatchString(p.Scripts["build"]) &&
		p.ciRuns(runs+`build\s`, runs+`test\b`) &&
		slices.ContainsFunc(append(members, p), func(m nodePackage) bool {
			return builtEntry.MatchString(m.read("package.json"))
		})
}

func (p nodePackage) script(kind targets.Kind, name string) string {
	return line(kind, p.manager.run+" "+name)
}

func (p nodePackage) format() string {
	uses := func(name string) bool { return p.DevDependencies[name]+p.Dependencies[name] != "" }
	switch script := formatScript(p.Scripts); {
	case script != "":
		return p.script(targets.Format, script)
	case uses("prettier"):
		// Folders whose names begin with a dot hold worktrees, and clients' settings that a confined run cannot write.
		return line(targets.Format, p.manager.exec+" prettier --write --log-level=warn . !.*/** !**/pnpm-lock.yaml")
	case uses("@biomejs/biome"):
		return line(targets.Format, p.manager.exec+" biome format --write .")
	case uses("oxfmt"):
		return line(targets.Format, p.manager.exec+" oxfmt")
	}
	return suggestion("Once package.json has a format script that writes files", p.script(targets.Format, "format"))
}

// lint returns the line for the package's linter, or else for its check of the format, or "".
func (p nodePackage) lint() string {
	for _, name := range []string{"lint:ci", "lint:check", "lint", "format:check", "fmt:check", "test:format"} {
		if p.Scripts[name] != "" && !watches.MatchString(p.Scripts[name]) {
			return p.script(targets.Lint, name)
		}
	}
	return ""
}

var (
	watches     = regexp.MustCompile(`--watch(All)?(=true)?( |$)|\b(nodemon|vitest (watch|dev)|cypress open)\b|--ui\b`)
	browserTest = regexp.MustCompile(`\bplaywright test\b`)
	findsTests  = regexp.MustCompile(`\b(vitest|jest|react-scripts test)\b`)
	nodeTest    = regexp.MustCompile(`(?i)(^|[/._-])(test|spec)s?([/._-].*)?\.[cm]?[jt]sx?$`)
)

// runOnce lists the test runners that stay to watch files, with the option that ends them, unless they have it.
var runOnce = []struct{ runner, unless, option string }{
	{`\bvitest\b`, `\brun\b|--watch=false|--no-watch|\bvitest (watch|dev)\b|--watch|--ui`, "--run"},
	{`\b(react-scripts|craco) test\b|\bjest\b.*--watchAll\b`, `--watchAll=false|\bCI=`, "--watchAll=false"},
	{`\bng test\b|\bjest\b.*--watch\b`, `--watch[= ]false|--no-watch`, "--watch=false"},
	{`\bkarma start\b`, `--single-run`, "--single-run"},
}

// testScript returns the name of the script that suits a landing best, or "".
func (p nodePackage) testScript() string {
	names := slices.DeleteFunc([]string{"test", "test:ci", "test:run", "test:unit"}, func(name string) bool {
		return p.Scripts[name] == "" || strings.Contains(p.Scripts[name], "no test specified")
	})
	for _, name := range names {
		if !watches.MatchString(p.Scripts[name]) && !browserTest.MatchString(p.Scripts[name]) {
			return name
		}
	}
	return append(names, "")[0]
}

func (p nodePackage) test() test {
	name := p.testScript()
	script := p.Scripts[name]
	t := test{command: p.manager.run + " " + cmp.Or(name, "test") + p.manager.separator}
	// An option reaches only the script's last command.
	split := strings.LastIndexAny(script, "&;|") + 1
	for _, r := range runOnce {
		if last := script[split:]; regexp.MustCompile(r.runner).MatchString(last) &&
			!regexp.MustCompile(r.unless).MatchString(last) {
			t.command, script = t.command+" "+r.option, script[:split]+watches.ReplaceAllString(last, "")
			break
		}
	}
	switch {
	case name == "":
		t.onlyWhen = "Once package.json has a test script"
	case watches.MatchString(script):
		t.onlyWhen = "Once this script ends by itself, and does not watch files"
	case browserTest.MatchString(script):
		t.onlyWhen = p.playwrightLacks()
	case findsTests.MatchString(script) && !strings.Contains(script, "passWithNoTests") && p.find(nodeTest) == "":
		t.onlyWhen = onceTested
	}
	return p.withServers(t, p.read("package.json"), "")
}

// playwrightLacks says why the package's browser tests cannot pass in a landing, or returns "".
func (p nodePackage) playwrightLacks() string {
	settings := strings.Join(p.readAll("playwright.config.*"), "\n")
	if !strings.Contains(settings, "webServer") || p.ciRuns(`docker[ -]compose.*playwright`) {
		return "A landing reaches no server that its own commands do not start.\n" +
			"Once this command starts all that these browser tests visit"
	}
	cache, _ := os.UserCacheDir()
	browsers, _ := os.ReadDir(cmp.Or(os.Getenv("PLAYWRIGHT_BROWSERS_PATH"), filepath.Join(cache, "ms-playwright")))
	if len(browsers) == 0 && !regexp.MustCompile(`(?m)^[^/\n]*\b(channel|executablePath):`).MatchString(settings) {
		return "A landing cannot download Playwright's browsers.\n" +
			"Once you have run `" + p.manager.exec + " playwright install`"
	}
	return ""
}

var prettierWrites = regexp.MustCompile(`\bprettier [^&|;]*?\B(-w|--write)\b`)

// formatScript returns the name of the script that rewrites files, or "". In
// many projects the one named format only checks them.
func formatScript(scripts map[string]string) string {
	for _, name := range []string{"format:write", "format:fix", "fmt:fix", "format", "fmt"} {
		words := strings.Fields(scripts[name])
		has := func(anyOf ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(anyOf, word) })
		}
		if len(words) > 0 && (has("--write", "-w") || !has("prettier", "biome", "--check")) {
			return name
		}
	}
	// These names say less, so the script must run prettier. It knows which files the project formats.
	for _, name := range []string{"prettier:write", "prettier:fix", "prettier", "lint:fix", "fix"} {
		if prettierWrites.MatchString(scripts[name]) {
			return name
		}
	}
	return ""
}
