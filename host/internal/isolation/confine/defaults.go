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
)

// secrets returns the places where credentials are commonly kept.
func secrets(home string) (paths []string) {
	under := func(dir, names string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	under(home, `.ssh .gnupg .aws .azure .kube .oci .docker .pki .password-store .mozilla .thunderbird
		.netrc .git-credentials .git-credential-cache .npmrc .pypirc .pgpass .my.cnf .s3cfg .boto .vault-token .terraformrc
		.terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials
		.m2/settings.xml .gradle/gradle.properties .cache/huggingface/token
		.claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .cursor/mcp.json
		.bash_history .zsh_history .python_history .psql_history
		Library/Keychains Library/Cookies Library/Safari`)
	for _, browser := range []string{"Google/Chrome", "Chromium", "Firefox", "BraveSoftware"} {
		paths = append(paths, filepath.Join(home, "Library/Application Support", browser))
	}
	for _, dir := range []string{filepath.Join(home, ".config"), os.Getenv("XDG_CONFIG_HOME")} {
		under(dir, `gh hub glab-cli gcloud doctl op rclone sops github-copilot git/credentials containers/auth.json
			google-chrome chromium BraveSoftware microsoft-edge`)
	}
	for _, dir := range []string{filepath.Join(home, ".local/share"), os.Getenv("XDG_DATA_HOME")} {
		under(dir, "keyrings kwalletd opencode/auth.json")
	}
	for name := range strings.FieldsSeq(`GH_CONFIG_DIR GNUPGHOME KUBECONFIG DOCKER_CONFIG NETRC CLOUDSDK_CONFIG
		AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS XAUTHORITY`) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	// Each rule costs time, and most users cannot open these anyway.
	system, _ := filepath.Glob("/etc/ssh/ssh_host_*_key")
	system = append(system, "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private")
	for _, path := range system {
		if unix.Access(path, unix.R_OK) == nil || unix.Access(path, unix.X_OK) == nil {
			paths = append(paths, path)
		}
	}
	return paths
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
	add("cargo", online, filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"))
	for name := range strings.FieldsSeq("yarn node-gyp deno zig ccache sccache staticcheck") {
		paths = append(paths, filepath.Join(base, name))
	}
	return append(paths, filepath.Join(home, ".gradle/caches"), filepath.Join(home, ".m2/repository"))
}

// pnpmStore returns where pnpm keeps packages. It writes there for any install.
func pnpmStore(home string) string {
	data := filepath.Join(home, ".local/share")
	if runtime.GOOS == "darwin" {
		data = filepath.Join(home, "Library")
	}
	pnpmHome := cmp.Or(os.Getenv("PNPM_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), data), "pnpm"))
	return cmp.Or(os.Getenv("pnpm_config_store_dir"), os.Getenv("npm_config_store_dir"), filepath.Join(pnpmHome, "store"))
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
