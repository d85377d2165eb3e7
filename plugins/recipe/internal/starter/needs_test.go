package starter

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk/sdktest"
)

type files = map[string]string

// install gives the user git and these scripts, and no other program or browser.
func install(t *testing.T, scripts files) {
	bin := t.TempDir()
	git, err := exec.LookPath("git")
	sdktest.Must(t, err)
	sdktest.Must(t, os.Symlink(git, filepath.Join(bin, "git")))
	for name, script := range scripts {
		sdktest.Must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755))
	}
	t.Setenv("PATH", bin)
	t.Setenv("PLAYWRIGHT_BROWSERS_PATH", t.TempDir())
	usual := debianPostgres
	debianPostgres = t.TempDir()
	t.Cleanup(func() { debianPostgres = usual })
}

// start returns the starter for a project with its advice, and the commands of one kind, each after its folder.
func start(t *testing.T, project files, kind targets.Kind) (text, commands string) {
	t.Helper()
	root := t.TempDir()
	sdktest.Must(t, exec.Command("git", "init", "-q", root).Run())
	sdktest.WriteFiles(t, root, project)
	text = render(detect(root))
	sdktest.WriteFiles(t, root, files{targets.FileName: text})
	config := targets.Load([]string{filepath.Join(root, targets.FileName)})
	found := config.Problems
	for _, target := range config.With(kind) {
		found = append(found, target.Dir+": "+strings.Join(target.Argv(kind), " "))
	}
	return text + advice(config), strings.Join(found, "; ")
}

func TestATestScriptEndsOrIsLeftOut(t *testing.T) {
	install(t, nil)
	for scripts, want := range map[string]string{
		`"test": "vitest run"`:                         ".: npm run test --",
		`"test": "tsc && vitest"`:                      ".: npm run test -- --run",
		`"test:unit": "vitest"`:                        ".: npm run test:unit -- --run",
		`"test": "react-scripts test"`:                 ".: npm run test -- --watchAll=false",
		`"test": "jest --watch"`:                       ".: npm run test -- --watch=false",
		`"test": "jest --watchAll", "test:ci": "jest"`: ".: npm run test:ci --",
		`"test": "ng test"`:                            ".: npm run test -- --watch=false",
		`"test": "mocha --watch"`:                      "# Once this script ends by itself",
		`"test": "tsc --watch & vitest"`:               "# Once this script ends by itself",
		`"test": "echo no test specified && exit 1"`:   "# Once package.json has a test script",
		`"test": "playwright test"`:                    "# Once this command starts all that these browser tests visit",
	} {
		text, got := start(t, files{"package.json": `{"scripts": {` + scripts + `}}`, "src/a.spec.ts": ""}, targets.Test)
		if want[0] == '#' {
			sdktest.Contains(t, text, want, "work will land untested")
			want = ""
		}
		sdktest.Equal(t, got, want)
	}
}

func TestARunnerThatWouldFindNoTestIsLeftOut(t *testing.T) {
	install(t, nil)
	text, got := start(t, files{
		"package.json": `{"scripts": {"test": "vitest"}}`, "vitest.config.ts": "", "node_modules/a/a.test.js": "",
		"pyproject.toml": "",
	}, targets.Test)
	sdktest.Equal(t, got, "")
	sdktest.Equal(t, strings.Count(text, onceTested), 2)
}

func TestThePackageManagerCanReadTheLockFile(t *testing.T) {
	const fetched = "npm exec --yes --prefer-offline -- pnpm@"
	for _, c := range []struct{ installed, pin, lock, format, want string }{
		{"9.15.9", "pnpm@8.8.0", "pnpm-lock.yaml", "'6.0'", fetched + "8.8.0 install"},
		{"9.15.9", "pnpm@8.8.0", "pnpm-lock.yaml", "'9.0'", "pnpm install"},
		{"10.1.0", "pnpm@8.8.0", "pnpm-lock.yaml", "'6.0'", "pnpm install"},
		{"10.1.0", "pnpm@8.8.0", "pnpm-lock.yaml", "'9.0'", fetched + "9 install"},
		{"10.1.0", "", "pnpm-lock.yaml", "5.4", fetched + "7 install"},
		{"10.1.0", "", "pnpm-lock.yaml", "'9.0'", "pnpm install"},
		{"", "pnpm@10.2.1+sha512.ab", "pnpm-lock.yaml", "'9.0'", fetched + "10.2.1 install"},
		{"", "yarn@4.1.0", "yarn.lock", "", "yarn install --immutable"},
		{"", "npm@10.0.0", "yarn.lock", "", "npm install --no-package-lock"},
		{"", "", "bun.lock", "", "bun install --frozen-lockfile"},
	} {
		install(t, files{"pnpm": "echo " + c.installed})
		_, got := start(t, files{
			"package.json": `{"packageManager": "` + c.pin + `"}`, c.lock: "lockfileVersion: " + c.format,
		}, targets.Setup)
		sdktest.Contains(t, got, ".: "+c.want)
	}
}

func TestABuiltPackageWithBrowserTests(t *testing.T) {
	install(t, files{"pnpm": "echo 10.1.0"})
	project := files{
		"package.json": `{"scripts": {"build": "pnpm -F lib build", "test": "playwright test", ` +
			`"test:format": "prettier --check ."}}`,
		"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages:\n  - 'lib'\n", "playwright.config.ts": "webServer: {}",
		"lib/package.json":           `{"main": "./dist/index.js"}`,
		".github/workflows/test.yml": "- run: pnpm build\n- run: pnpm test\n",
	}
	text, got := start(t, project, targets.Lint)
	sdktest.Equal(t, got, ".: pnpm run test:format")
	sdktest.Contains(t, text, "# Once you have run `pnpm exec playwright install`", "work will land untested")

	sdktest.WriteFiles(t, os.Getenv("PLAYWRIGHT_BROWSERS_PATH"), files{"webkit-1/run": ""})
	_, got = start(t, project, targets.Test)
	sdktest.Equal(t, got, ".: sh -ec pnpm run build\n\"$@\"\n sh pnpm run test")
}

func TestEachMemberOfAWorkspaceIsJudged(t *testing.T) {
	install(t, nil)
	project := files{
		"package.json":   `{"workspaces": ["js/*", "!js/old"], "scripts": {"test": "bun run --filter '*' test"}}`,
		"pyproject.toml": "[tool.uv.workspace]\nmembers = ['backend']", "uv.lock": "", "bun.lock": "",
		"backend/pyproject.toml": "", "backend/tests/test_a.py": "",
		"js/old/package.json":  `{"scripts": {"test": "mocha --watch"}}`,
		"js/core/package.json": `{"scripts": {"test": "mocha"}}`,
	}
	text, got := start(t, project, targets.Test)
	sdktest.Equal(t, got, "backend: uv run pytest -q; .: bun run test")
	sdktest.Contains(t, text, `"--all-packages"`, "bun is not on your PATH", "uv is not on your PATH")

	project["js/site/package.json"] = `{"scripts": {"test": "playwright test"}}`
	_, got = start(t, project, targets.Test)
	sdktest.Equal(t, got, "backend: uv run pytest -q; js/core: bun run test")
}

func TestGoIsTestedAsTheProjectTestsIt(t *testing.T) {
	install(t, nil)
	_, got := start(t, files{
		"go.mod": "", "Makefile": "all:\n\tgo test -tags=all\ntest: tools\n\t@echo\n\tgo test -v -short -tags a,b ./...\n",
		".gitignore": "*.pb.go\n", ".github/workflows/ci.yaml": "- run: go generate ./...\n- run: make test\n",
	}, targets.Test)
	sdktest.Equal(t, got, ".: sh -ec go generate ./...\n\"$@\"\n sh go test -short -tags a,b ./...")
}

func TestTestsThatNeedAServer(t *testing.T) {
	const url, ci = "DB=postgres://me:secret@localhost:5433/bank?sslmode=disable\n", ".github/workflows/ci.yml"
	for _, c := range []struct {
		changes  files
		isTested bool
		want     string
	}{
		{nil, true, "createdb -h localhost -p 5433 -U me bank"},
		{nil, true, `"go", "test", "-count=1"]`},
		{files{"app.env": "POSTGRES_SERVER=localhost\nPOSTGRES_DB=app\n"}, true, "-p 5432 -U postgres app"},
		{files{"alembic.ini": ""}, true, "alembic upgrade head"},
		{files{".gitignore": "*.env"}, false, "no committed .env file"},
		{files{".gitignore": "*.env", ".worktreeinclude": "app.env"}, true, "db/*.up.sql"},
		{files{"app.env": strings.Replace(url, "localhost", "db.example.test", 1)}, false, "no committed .env file"},
		{files{"app.env": strings.Replace(url, "bank", "a;b", 1)}, false, "no committed .env file"},
		{files{"go.mod": "go-redis", ci: "image: redis:7"}, false, "CI runs these tests with Redis"},
		{files{"go.mod": "go-redis", "compose.yml": "image: redis:7"}, true, "If the tests need Redis"},
	} {
		install(t, files{"initdb": ""})
		project := files{"go.mod": "github.com/lib/pq", ci: "image: postgres:14", "app.env": url, "db/1_start.up.sql": ""}
		maps.Copy(project, c.changes)
		text, got := start(t, project, targets.Test)
		sdktest.Contains(t, text, c.want)
		if (got != "") != c.isTested || strings.Contains(text, "secret") {
			t.Errorf("with %v:\n%s", c.changes, text)
		}
	}
}
