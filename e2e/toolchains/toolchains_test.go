//go:build toolchains && linux

package toolchains

import (
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const (
	npmrc       = "registry=http://npm.test/\n//private.test/:_authToken=" + token + "\naudit=false\n"
	packageJSON = `{"name":"app","version":"1.0.0","license":"MIT","dependencies":{"greeting":"1.0.0"}}`
)

func TestNodesPackageManagers(t *testing.T) {
	for name, install := range map[string]string{
		"npm": "npm install", "pnpm": "pnpm install", "yarn": "yarn install", "yarn4": "yarn4 install",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{
				".npmrc":  npmrc,
				".yarnrc": "registry \"http://npm.test/\"\n",
				".yarnrc.yml": "npmRegistryServer: http://npm.test\nunsafeHttpWhitelist:\n  - npm.test\n" +
					"nodeLinker: node-modules\n" +
					"enableTelemetry: false\nnpmScopes:\n  own:\n    npmAuthToken: " + token + "\n",
			}, files{"package.json": packageJSON})
			u.checkHomeIsSafe(func() { u.can(install+" && node_modules/.bin/greet", "hello from npm") })

			// A new home starts with what the user has downloaded.
			u.outside("rm -r node_modules && YARN_HTTP_PROXY=$HTTP_PROXY " + install + " && rm -r node_modules && " +
				u.Host + " home clean")
			before := u.mock.downloads.Load()
			u.checkHomeIsSafe(func() { u.can(install+" && node_modules/.bin/greet", "hello from npm") })
			sdktest.Equal(t, u.mock.downloads.Load(), before)
		})
	}
}

func TestPnpmsStoreIsInTheHomeAndNpmIsNotToldOfIt(t *testing.T) {
	u := newUser(t, files{".npmrc": npmrc, ".config/pnpm/rc": "store-dir=/nowhere\nsave-exact=true\n"},
		files{"package.json": packageJSON})
	u.can("pnpm install && pnpm store path && pnpm config get save-exact", u.Home+"/.local/share/pnpm/store", "true")
	u.can("! npm ls 2>&1 | grep store-dir")
}

func TestWhatNpmInstallsGloballyIsOnTheNextPath(t *testing.T) {
	u := newUser(t, files{".npmrc": npmrc + "prefix=${HOME}/.npm-global\n"}, nil)
	u.checkHomeIsSafe(func() {
		u.can("npm install -g greeting")
		u.can("greet", "hello from npm")
	})
}

func TestAPrivateRegistrysTokenIsAskedFor(t *testing.T) {
	u := newUser(t, files{".npmrc": strings.Replace(npmrc, "npm.test", "private.test", 1)}, nil)
	sdktest.Contains(t, u.allow("npm view greeting version"), "the registry wants a login")
	u.can("npm view greeting version", "1.0.0")
}

func TestNodesFetch(t *testing.T) {
	u := newUser(t, files{".npmrc": npmrc}, nil)
	u.can(`node -e 'fetch("http://npm.test/greeting").then(r => r.json()).then(p => console.log(p.name))'`, "greeting")
}

func TestGo(t *testing.T) {
	u := newUser(
		t,
		files{".config/go/env": "GOPROXY=http://go.test\nGOSUMDB=off\nGOFLAGS=-modcacherw\n", "go/bin/old": ""},
		files{"go.mod": "module app\n\ngo 1.24\n"},
	)
	u.outside("go get -tool example.test/greet@v1.0.0 && go tool greet")
	before := u.mock.downloads.Load()
	u.checkHomeIsSafe(func() {
		u.can("go tool greet", "hello from go")
		u.can("! echo // >> $(go list -f {{.Dir}} example.test/greet)/main.go")
		u.can("go install example.test/greet@v1.0.0")
		u.can("greet", "hello from go")
	})
	sdktest.Equal(t, u.mock.downloads.Load(), before)
}

func TestPython(t *testing.T) {
	u := newUser(t, files{
		".config/uv/uv.toml":   "[[index]]\nurl = 'http://me:" + token + "@pypi.test/simple'\ndefault = true\n",
		".config/pip/pip.conf": "[global]\nindex-url = http://pypi.test/simple\ntrusted-host = pypi.test\n",
	}, files{
		"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['greeting']\n",
		".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  - {id: greet, name: greet, entry: greeting, " +
			"language: system, verbose: true, pass_filenames: false}\n",
	})
	u.checkHomeIsSafe(func() {
		u.can("uv run greeting", "hello from python")
		u.can("uvx greeting", "hello from python")
		u.can("uv tool install greeting")
		u.can("greeting", "hello from python")
		u.can("python3 -m venv /tmp/env && /tmp/env/bin/pip install greeting", "Successfully installed")
		u.can("pre-commit run --all-files", "hello from python")
	})
}

func TestMaven(t *testing.T) {
	u := newUser(t, files{".m2/settings.xml": `<settings>
		<servers><server><id>own</id><username>me</username><password>` + token + `</password></server></servers>
		<mirrors><mirror><id>all</id><mirrorOf>*</mirrorOf><url>http://maven.test</url></mirror></mirrors></settings>`,
	}, files{"pom.xml": `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
		<parent><groupId>example</groupId><artifactId>greeting</artifactId><version>1.0</version></parent></project>`})
	u.checkHomeIsSafe(func() { u.can("mvn -B validate", "BUILD SUCCESS") })
}

func TestGradle(t *testing.T) {
	u := newUser(t, files{".gradle/gradle.properties": "ownPassword=" + token + "\ngreeted=world\n"}, files{
		"settings.gradle": "",
		"build.gradle": `repositories { maven { url = 'http://maven.test'; allowInsecureProtocol = true } }
			configurations { wanted }
			dependencies { wanted 'example:greeting:1.0@jar' }
			def jars = configurations.wanted
			def name = greeted
			tasks.register('show') { doLast { println "$name ${jars.singleFile.name}" } }`,
	})
	u.checkHomeIsSafe(func() {
		sdktest.Contains(t, u.allow("gradle -q show"), "maven.test is not an allowed host")
		u.can("gradle -q show", "world greeting-1.0.jar")
	})
}

func TestCargo(t *testing.T) {
	u := newUser(t, files{
		".cargo/config.toml": "[source.crates-io]\nreplace-with = 'mirror'\n" +
			"[source.mirror]\nregistry = 'sparse+http://cargo.test/'\n",
		".cargo/credentials.toml": "[registry]\ntoken = '" + token + "'\n",
	}, files{
		"Cargo.toml":  "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\ngreeting = '1'\n",
		"src/main.rs": `fn main() { println!("{}", greeting::TEXT) }`,
	})
	u.checkHomeIsSafe(func() {
		u.can("cargo install --debug --path .")
		u.can("app", "hello from cargo")
	})
	u.outside("cargo fetch && " + u.Host + " home clean")
	u.checkHomeIsSafe(func() { u.can("cargo run --offline", "hello from cargo") })
}

// fakeNode stands for a version that a version manager has installed.
const fakeNode = "#!/bin/sh\necho v99.1.0\n"

func TestVersionManagersGiveTheSameVersionInside(t *testing.T) {
	for name, manager := range map[string]struct {
		home  files
		setUp string
	}{
		"fnm": {
			files{".local/share/fnm/node-versions/v99.1.0/installation/bin/node": fakeNode},
			`fnm default 99.1.0; eval "$(fnm env --shell bash)"`,
		},
		"mise": {
			files{
				".local/share/mise/installs/node/99.1.0/bin/node": fakeNode,
				".config/mise/config.toml":                        "[tools]\nnode = '99.1.0'\n[settings]\noffline = true\n",
			},
			`mise reshim; PATH=~/.local/share/mise/shims:$PATH`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, manager.home, files{"mise.toml": "[env]\nGREETING = 'hello from mise'\n"})
			u.Setenv("PATH", u.outside("mise trust -q; "+manager.setUp+"; echo $PATH"))
			sdktest.Contains(t, u.outside(u.Host+" doctor || true"), "the same inside and outside: node")
			u.checkHomeIsSafe(func() {
				u.can("node --version", "v99.1.0")
				if name == "mise" {
					u.can("mise trust && mise exec -- printenv GREETING", "hello from mise")
				}
			})
		})
	}
}

func TestPostgres(t *testing.T) {
	u := newUser(t, nil, files{".gitignore": "data\n"})
	const start = "pg_ctl -D data -l /tmp/log -o '-k /tmp' -w start"
	u.can("initdb --no-sync -A trust data >/dev/null && "+start, "server started")
	u.can("psql -h localhost -Atc 'select 6 * 7' postgres", "42")
	u.can("! "+start+" && cat /tmp/log", "lock file \"postmaster.pid\" already exists")
	u.can("psql -h /tmp -Atc 'select 6 * 7' postgres && pg_ctl -D data -w stop", "42", "server stopped")
}

func TestTheStarterGivesEachTestRunANewPostgres(t *testing.T) {
	u := newUser(t, nil, files{
		"go.mod":            "module app // as if with github.com/lib/pq\n\ngo 1.24\n",
		"compose.yml":       "image: postgres:17\n",
		".env":              "DB=postgres://me:pw@localhost:5433/shop\n",
		"db/2_make.up.sql":  "create table items (id int primary key);",
		"db/10_fill.up.sql": "insert into items values (1);",
		"a_test.go": `package app
import ("os/exec"; "testing")
func TestFails(t *testing.T) { t.Fatal("it was run") }
func TestInsert(t *testing.T) {
	insert := exec.Command("psql", "postgres://me:pw@localhost:5433/shop", "-c", "insert into items values (2)")
	if out, err := insert.CombinedOutput(); err != nil { t.Fatal(string(out)) }
}`,
	})
	u.Run("install", rig.Bin("lds-plugin-recipe"), u.Host+"-plugin-recipe")
	u.outside(u.Host + " init")
	u.can("true")
	for range 2 {
		sdktest.Contains(t, u.agent.OK("run_tests", rig.Args{"path": "::TestInsert"}), `ok  \tapp`, "1 of 1 targets passed")
	}
	sdktest.Contains(t, u.agent.Call("run_tests", rig.Args{}).Text(), "it was run", "0 of 1 targets passed")
	u.can("! pg_isready -h localhost -p 5433")
}
