package targets

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestEachRunnerIsToldOfOneTestInItsOwnWay(t *testing.T) {
	root := sdktest.TempDir(t)
	sdktest.WriteFiles(t, root, map[string]string{
		"package.json": "\ufeff" + `{"scripts": {"test": "tsc && vitest run", "unit": "jest --ci", "e2e": "jest; mocha"}}`,
		"Cargo.toml":   "[package]", "src/lib.rs": "mod tests {}", "src/net/mod.rs": "", "src/net/tcp.rs": "mod checks {}",
		"tests/api.rs": "", "src/bin/tool.rs": "", "crates/b/Cargo.toml": "[package]", "crates/b/src/x.rs": "",
	})
	for _, c := range [][3]string{
		{"go test", "::TestA", "-run=^TestA$"},
		{"pytest -q", "tests/t.py::T::a[1]", "tests/t.py::T::a[1]"},
		{"uv run pytest", "tests::T::a", "tests -k=T and a"},
		{"python3 -m pytest", "::a", "-k=a"},
		{"npm test --", "a.test.ts::adds (1)", `a.test.ts --testNamePattern=(?:^| )adds \(1\)$`},
		{"npm test", "::--watch", `-- --testNamePattern=(?:^| )--watch$`},
		{"pnpm run unit", "a.js::b", `a.js --testNamePattern=(?:^| )b$`},
		{"node node_modules/jest/bin/jest.js", "a.js::b", `a.js --testNamePattern=(?:^| )b$`},
		{"yarn e2e", "a.js::b", "a.js::b"},
		{"make jest", "a.js::b", "./a.js::b"},
		{"cargo test", "src/lib.rs::a", "-- --exact a tests::a"},
		{"cargo test", "src/net/tcp.rs::a", "-- --exact net::tcp::a net::tcp::checks::a"},
		{"cargo test", "src/net/mod.rs::net::tests::a", "-- --exact net::net::tests::a net::tests::a"},
		{"cargo test", "src/net", "-- net::"},
		{"cargo test", "tests/api.rs::a", "--test=api -- --exact a"},
		{"cargo test", "tests", "--test=*"},
		{"cargo test", "src/bin/tool.rs", "--bin=tool"},
		{"cargo test", "crates/b/src/x.rs", "--manifest-path=crates/b/Cargo.toml -- x::"},
		{"cargo test", "::a", "-- a"},
		{"cargo test", "net::tests::a", "net::tests::a"},
	} {
		target := Target{Prefix: ".", Dir: ".", Commands: map[Kind][]string{Test: strings.Fields(c[0])}}
		scoped, err := (&Config{Targets: []Target{target}}).Scope(root, c[1])
		sdktest.Must(t, err)
		sdktest.Equal(t, strings.Join(scoped[0].Argv(Test), " "), c[0]+" "+c[2])
	}
	sdktest.Equal(t, runnerOf([]string{"sh", "-ec", "make\n\"$@\"\n", "sh", "bun", "run", "unit"}, root), "jest")
	sdktest.Equal(t, runnerOf([]string{"sh", "-c", `make "$@"`, "sh", "jest"}, root), "")
	own := selection{dir: root, path: "tests/api.rs", test: "a"}.cargoTest(strings.Fields("cargo test -- --nocapture"))
	sdktest.Equal(t, strings.Join(own, " "), "cargo test --test=api -- --nocapture --exact a")
}

func TestAJavaScriptTestIsMatchedByTheEndOfItsName(t *testing.T) {
	for name, want := range map[string]bool{
		"math adds": true, "all math > adds": true, "math adds negatives": false, "aftermath adds": false,
	} {
		for _, test := range []string{"math::adds", "math > adds"} {
			sdktest.Equal(t, regexp.MustCompile(jsTestPattern(test)).MatchString(name), want)
		}
	}
}

func TestRanNoTests(t *testing.T) {
	const cargoNone = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 88 filtered out\n"
	for output, want := range map[string]bool{
		"":                    false,
		"All good":            false,
		"ok  \tapp\t0.004s\n": false,
		"?   \tapp\t[no test files]\nok  \tapp/b\t(cached) [no tests to run]\n":     true,
		"ok  \tapp/a\t(cached)\nok  \tapp/b\t0.1s [no tests to run]\n":              false,
		"?   \tapp\t[no test files]\nFAIL\tapp/b [build failed]\n":                  false,
		"297 deselected, 1 warning in 0.11s\r\n":                                    true,
		"===== no tests ran in 0.01s =====":                                         true,
		"1 passed, 296 deselected in 0.1s":                                          false,
		" Test Files  1 skipped (1)\n      Tests  21 skipped (21)\n":                true,
		" Test Files  1 passed (1)\n      Tests  1 passed | 20 skipped (21)\n":      false,
		"Test Suites: 1 skipped, 0 of 1 total\nTests:       80 skipped, 80 total\n": true,
		"Tests:       79 skipped, 1 passed, 80 total\n":                             false,
		cargoNone + cargoNone:                                           true,
		"# tests 0\n# pass 0\n# fail 0\n# cancelled 0\n":                true,
		"ℹ tests 1\nℹ pass 0\nℹ fail 0\nℹ skipped 1\n":                  true,
		"ℹ tests 1\nℹ pass 0\nℹ fail 1\n":                               false,
		"  0 passing (1ms)\n":                                           true,
		"  0 passing (4ms)\n  1 failing\n":                              false,
		"test result: ok. 10 passed; 0 failed; 0 ignored\n" + cargoNone: false,
	} {
		if RanNoTests(output) != want {
			t.Errorf("for %q it is %t", output, !want)
		}
	}
}
