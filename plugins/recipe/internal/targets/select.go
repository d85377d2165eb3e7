package targets

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A selection is the tests that a caller asked for.
type selection struct {
	// dir is where the command runs, and path is a file or folder from there.
	dir, path string
	// test is what followed "::", if anything did.
	test string
	// dotted says that the caller began the path with "./".
	dotted bool
}

// command returns the target's test command, narrowed in the way that its test runner understands.
func (s selection) command(t Target) []string {
	argv := slices.Clone(t.Commands[Test])
	operand := t.Argv(Test)[len(argv):] // the default path, if there is one
	if s.path != "." {
		operand = []string{s.operand(argv[0])}
	}
	switch runner := runnerOf(argv, s.dir); {
	case runner == "go":
		return s.goTest(argv, operand)
	case runner == "cargo":
		return s.cargoTest(argv)
	case s.test == "":
		return append(argv, operand...)
	case runner == "vitest", runner == "jest":
		if filepath.Base(argv[0]) == "npm" && !slices.Contains(argv, "--") {
			argv = append(argv, "--") // or npm would take the option for its own
		}
		return append(append(argv, operand...), "--testNamePattern="+jsTestPattern(s.test))
	case runner == "pytest" && (s.path == "." || isFolder(filepath.Join(s.dir, s.path))):
		return append(append(argv, operand...), "-k="+strings.ReplaceAll(s.test, "::", " and "))
	}
	return append(argv, s.operand(argv[0])+"::"+s.test)
}

// operand puts "./" before a relative path that program could take for
// something else: an option, a file of options, a variable, or the name of a task.
func (s selection) operand(program string) string {
	ambiguous := strings.ContainsAny(s.path[:1], "-+@~ ") || strings.Contains(s.path, "=") ||
		slices.Contains([]string{"make", "just"}, filepath.Base(program))
	if (s.dotted || ambiguous) && !strings.HasPrefix(s.path+"/", "../") {
		return "./" + s.path
	}
	return s.path
}

// runnerOf names the test runner that argv starts in dir, or returns "".
func runnerOf(argv []string, dir string) string {
	switch program := filepath.Base(argv[0]); program {
	case "go":
		return program
	case "cargo":
		if slices.Contains(argv, "test") {
			return program
		}
	case "npm", "pnpm", "yarn", "bun":
		scripts := ReadPackageJSON(dir).Scripts
		if i := slices.IndexFunc(argv[1:], func(word string) bool { return scripts[word] != "" }); i >= 0 {
			// The arguments reach only the script's last command.
			script := scripts[argv[1+i]]
			argv = strings.Fields(script[strings.LastIndexAny(script, "&;|")+1:])
		}
	case "sh", "bash":
		// A script that ends by running its arguments only prepares for them.
		if len(argv) > 4 && strings.HasSuffix(strings.TrimSpace(argv[2]), "\n\"$@\"") {
			return runnerOf(argv[4:], dir)
		}
		return ""
	case "make", "just":
		return ""
	}
	for _, word := range argv {
		switch name, _, _ := strings.Cut(filepath.Base(word), "."); name {
		case "pytest", "vitest", "jest":
			return name
		case "react-scripts":
			return "jest"
		}
	}
	return ""
}

// goTest narrows a go test command. It takes packages, since a file does not
// compile without the others of its folder, and picks a test by a flag.
func (s selection) goTest(argv, operand []string) []string {
	if strings.HasSuffix(s.path, ".go") {
		operand = []string{"./" + filepath.Dir(s.path)}
	} else if s.path != "." {
		operand = []string{"./" + s.path}
	}
	argv = append(argv, operand...)
	if s.test != "" {
		argv = append(argv, "-run=^"+strings.ReplaceAll(regexp.QuoteMeta(s.test), "/", "$/^")+"$")
	}
	return argv
}

// jsTestPattern returns the regular expression for one test of vitest or jest.
// They match it against the names of the test's describe blocks and its own, joined.
func jsTestPattern(test string) string {
	return "(?:^| )" + strings.NewReplacer("::", "(?:::| | > )", " > ", "(?: | > )").Replace(regexp.QuoteMeta(test)) + "$"
}

// PackageJSON is what lds reads of a package.json.
type PackageJSON struct {
	Scripts, Dependencies, DevDependencies map[string]string
}

// ReadPackageJSON reads the package.json in dir. One that is missing or unreadable is empty.
func ReadPackageJSON(dir string) (manifest PackageJSON) {
	_ = json.Unmarshal([]byte(readText(filepath.Join(dir, "package.json"))), &manifest)
	return manifest
}

// readText returns the text of a regular file of up to maxFileSize, and otherwise "".
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
