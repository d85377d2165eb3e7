package home

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// Where programs that follow the system's habits keep caches, settings and data, from the home folder.
var cacheFolder, configFolder, dataFolder = func() (string, string, string) {
	if runtime.GOOS == "darwin" {
		return "Library/Caches", "Library/Application Support", "Library"
	}
	return ".cache", ".config", ".local/share"
}()

// moves lists the variables by which a user moves something from its usual place, the deepest places first.
// Confined code does not get them: in the project's home, everything is in its usual place.
var moves = []struct{ place, variable string }{
	{cacheFolder + "/go-build", "GOCACHE"},
	{cacheFolder + "/golangci-lint", "GOLANGCI_LINT_CACHE"},
	{cacheFolder + "/pip", "PIP_CACHE_DIR"},
	{cacheFolder + "/ms-playwright", "PLAYWRIGHT_BROWSERS_PATH"},
	{configFolder + "/go/env", "GOENV"},
	{".cache/uv", "UV_CACHE_DIR"},
	{".cache/mise", "MISE_CACHE_DIR"},
	{".cache/node/corepack", "COREPACK_HOME"},
	{".config/pip/pip.conf", "PIP_CONFIG_FILE"},
	{".config/mise/config.toml", "MISE_GLOBAL_CONFIG_FILE"},
	{".config/mise", "MISE_CONFIG_DIR"},
	{".local/state/mise", "MISE_STATE_DIR"},
	{".local/share/mise", "MISE_DATA_DIR"},
	{goModules, "GOMODCACHE"},
	{"go", "GOPATH"},
	{".cargo", "CARGO_HOME"},
	{".gradle", "GRADLE_USER_HOME"},
	{".npm", "npm_config_cache"},
	{".npmrc", "NPM_CONFIG_USERCONFIG"},
	{".cache", "XDG_CACHE_HOME"},
	{".config", "XDG_CONFIG_HOME"},
	{".local/share", "XDG_DATA_HOME"},
	{".local/state", "XDG_STATE_HOME"},
}

// A User says where the user's own files are.
type User struct {
	// Home has its links resolved.
	Home string
	// moved holds the absolute paths that variables, or Go's settings, give to places.
	moved map[string]string
}

// CurrentUser reads this process's environment. It passes over a place in the checkout top, where confined code
// could have put a link to anything.
func CurrentUser(top string) User {
	home, _ := os.UserHomeDir() // lds does not start without one
	u := User{Home: roots.Real(home), moved: map[string]string{}}
	note := func(lookUp func(string) string) {
		for _, move := range moves {
			path, _, _ := strings.Cut(cmp.Or(u.moved[move.place], lookUp(move.variable)), ":")
			if filepath.IsAbs(path) && (top == "" || !roots.Within(top, filepath.Clean(path))) {
				u.moved[move.place] = filepath.Clean(path)
			}
		}
	}
	note(os.Getenv)
	goSettings := "\n" + readFile(u.Path(configFolder+"/go/env"))
	note(func(variable string) string {
		_, rest, _ := strings.Cut(goSettings, "\n"+variable+"=")
		value, _, _ := strings.Cut(rest, "\n")
		return strings.TrimSpace(value)
	})
	return u
}

// Path returns where the user has what is usually at name in a home folder.
func (u User) Path(name string) string {
	for _, move := range moves {
		if moved := u.moved[move.place]; moved != "" && roots.Within(move.place, name) {
			return moved + name[len(move.place):]
		}
	}
	return filepath.Join(u.Home, name)
}

// MovedFolders returns the XDG folders that lie outside the home folder. They are as private as it is.
func (u User) MovedFolders() (dirs []string) {
	for _, place := range []string{".cache", ".config", ".local/share", ".local/state"} {
		if dir := roots.Real(u.Path(place)); !roots.Within(u.Home, dir) && !roots.Within(dir, u.Home) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Moves reports whether a variable says where the user keeps something that the project's home has its own of.
func Moves(variable string) bool {
	for _, move := range moves {
		if move.variable == variable {
			return true
		}
	}
	return false
}
