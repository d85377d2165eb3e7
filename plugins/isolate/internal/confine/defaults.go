package confine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/internal/toolenv"
	"github.com/lds/lds/sdk/files"
)

// secrets returns the places where credentials are commonly kept.
func secrets(home string) []string {
	// Each rule costs time, and most users cannot open the system's own secrets anyway.
	return slices.DeleteFunc(files.CredentialPaths(home), func(path string) bool {
		return strings.HasPrefix(path, "/etc/") && unix.Access(path, unix.R_OK) != nil && unix.Access(path, unix.X_OK) != nil
	})
}

// caches returns the build caches. It makes those that a program on PATH is
// about to need, since confined code could not.
func caches(home string, online bool) (paths []string) {
	base, _ := os.UserCacheDir()
	or := func(variable string, path ...string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(path...))
	}
	add := func(program string, needed bool, dirs ...string) {
		for _, dir := range dirs {
			if needed && filepath.IsAbs(dir) && !exists(dir) {
				if _, err := exec.LookPath(program); err == nil {
					_ = os.MkdirAll(dir, 0o755)
				}
			}
		}
		paths = append(paths, dirs...)
	}
	goPath, _, _ := strings.Cut(or("GOPATH", home, "go"), ":")
	cargo := or("CARGO_HOME", home, ".cargo")
	add("go", true, or("GOCACHE", base, "go-build"))
	add("golangci-lint", true, or("GOLANGCI_LINT_CACHE", base, "golangci-lint"))
	add("uv", true, or("UV_CACHE_DIR", or("XDG_CACHE_HOME", home, ".cache"), "uv"))
	add("go", online, or("GOMODCACHE", goPath, "pkg/mod"), filepath.Join(goPath, "pkg/sumdb"))
	add("npm", online, filepath.Join(home, ".npm/_cacache"))
	add("pip3", online, or("PIP_CACHE_DIR", base, "pip"))
	add("pnpm", true, pnpmStore(home), filepath.Join(base, "pnpm"))
	// A project can name its version of pnpm or yarn, which is then downloaded to one of these.
	add("pnpm", online, filepath.Join(pnpmHome(home), ".tools"))
	add("corepack", online, or("COREPACK_HOME", or("XDG_CACHE_HOME", home, ".cache"), "node/corepack"))
	add("cargo", online, filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"))
	for name := range strings.FieldsSeq("yarn node-gyp deno zig ccache sccache staticcheck") {
		paths = append(paths, filepath.Join(base, name))
	}
	return append(paths, filepath.Join(home, ".gradle/caches"), filepath.Join(home, ".m2/repository"))
}

// pnpmHome returns the folder of pnpm's own files.
func pnpmHome(home string) string {
	data := filepath.Join(home, ".local/share")
	if runtime.GOOS == "darwin" {
		data = filepath.Join(home, "Library")
	}
	return cmp.Or(os.Getenv("PNPM_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), data), "pnpm"))
}

// pnpmStore returns where pnpm keeps packages. It writes there for any install.
func pnpmStore(home string) string {
	return cmp.Or(os.Getenv("pnpm_config_store_dir"), os.Getenv("npm_config_store_dir"),
		filepath.Join(pnpmHome(home), "store"))
}

// cacheVariables returns the settings that package managers need in a sandbox.
func cacheVariables(top string) []string {
	variables := []string{"npm_config_update_notifier=false"} // npm cannot note that it has looked
	// pnpm would make a store in the project, since it cannot link files from another mount.
	home, _ := os.UserHomeDir()
	if store := pnpmStore(home); exists(store) {
		variables = append(variables, "pnpm_config_store_dir="+store)
		// pnpm reads this one before version 11, and npm warns of it.
		if exists(filepath.Join(top, "pnpm-lock.yaml")) {
			variables = append(variables, "npm_config_store_dir="+store)
		}
	}
	return variables
}

// throwaways returns the folders that programs must be able to write, and whose
// content must not reach the user: npx runs what it finds in its own.
func throwaways(home string) []string {
	dirs := []string{filepath.Join(home, ".npm/_npx"), filepath.Join(home, ".npm/_logs")}
	for _, dir := range dirs {
		_ = os.Mkdir(dir, 0o755) // which fails unless npm has a folder
	}
	return dirs
}

// sharedDirs returns the folders where other programs keep their temporary
// files and their sockets. On macOS the toolchains read from those.
func sharedDirs() []string {
	if runtime.GOOS == "darwin" {
		return nil
	}
	return []string{"/tmp", "/var/tmp", "/run", os.TempDir(), os.Getenv("XDG_RUNTIME_DIR")}
}

// toolDirs returns the folders of PATH. A bin folder's programs need what lies beside it.
func toolDirs() (dirs []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		dirs = append(dirs, dir)
		if filepath.Base(dir) == "bin" {
			dirs = append(dirs, filepath.Dir(dir))
		}
	}
	return dirs
}

// inherited returns the entries of this process's environment that locate
// toolchains, or that one of the granted patterns lets through.
func inherited(granted []string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !toolenv.Passes(name) && !toolenv.Matches(granted, name)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
