package targets

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var inlineModule = regexp.MustCompile(`\bmod\s+(\w+)\s*\{`)

// cargoTest narrows a cargo test command. Cargo knows no files: it selects a
// package and a test program by flags, and tests by their module paths.
func (s selection) cargoTest(argv []string) []string {
	abs := filepath.Join(s.dir, s.path)
	if _, err := os.Stat(abs); err != nil {
		// No such file, so this is a filter on the names of tests.
		return append(argv, strings.TrimSuffix(s.operand(argv[0])+"::"+s.test, "::"))
	}

	crate := s.path
	for crate != "." && filepath.Base(crate) != ".." && readText(filepath.Join(s.dir, crate, "Cargo.toml")) == "" {
		crate = filepath.Dir(crate)
	}
	var flags []string
	if crate != "." {
		flags = []string{"--manifest-path=" + filepath.Join(crate, "Cargo.toml")}
	}
	inCrate, _ := filepath.Rel(crate, s.path)
	target, modules := cargoTarget(strings.Split(strings.TrimSuffix(inCrate, ".rs"), "/"))
	if target != "" {
		flags = append(flags, target)
	}

	prefix := strings.Join(append(modules, ""), "::")
	var filters []string
	switch test := strings.TrimLeft(s.test, "-"); { // a leading dash would make it an option
	case test != "" && strings.HasSuffix(s.path, ".rs"):
		filters = []string{"--exact", prefix + test}
		for _, match := range inlineModule.FindAllStringSubmatch(readText(abs), 20) {
			filters = append(filters, prefix+match[1]+"::"+test)
		}
		if strings.Contains(test, "::") {
			filters = append(filters, test) // as cargo prints it
		}
	case test != "":
		filters = []string{test}
	case prefix != "":
		filters = []string{strings.TrimLeft(prefix, "-")}
	}

	own := slices.Index(argv, "--")
	if own < 0 {
		own = len(argv)
		if len(filters) > 0 {
			argv = append(argv, "--")
		}
	}
	return slices.Concat(argv[:own], flags, argv[own:], filters)
}

// cargoTarget takes the parts of a path from a package's folder, without ".rs".
// It returns the flag that selects the test program, if one is needed, and the module path in it.
func cargoTarget(parts []string) (flag string, modules []string) {
	if len(parts) > 2 && parts[0] == "src" && parts[1] == "bin" {
		parts = parts[1:]
	}
	kind := map[string]string{"tests": "test", "bin": "bin", "examples": "example", "benches": "bench"}[parts[0]]
	switch {
	case kind != "" && len(parts) == 1:
		return "--" + kind + "=*", nil
	case kind != "":
		flag, modules = "--"+kind+"="+parts[1], parts[2:]
	case parts[0] == "src":
		modules = parts[1:]
	}
	if n := len(modules); n > 0 && slices.Contains([]string{"lib", "main", "mod"}, modules[n-1]) {
		modules = modules[:n-1]
	}
	return flag, modules
}
