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
	for _, path := range append(system, "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private") {
		if unix.Access(path, unix.R_OK) == nil || unix.Access(path, unix.X_OK) == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// caches returns the build caches. It makes those that a program on PATH is
// about to need, since confined code could not.
func caches(home string, network bool) (paths []string) {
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
	add("go", network, or("GOMODCACHE", goPath, "pkg/mod"), filepath.Join(goPath, "pkg/sumdb"))
	add("npm", network, filepath.Join(home, ".npm/_cacache"))
	add("cargo", network, filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"))
	for name := range strings.FieldsSeq("pip yarn pnpm node-gyp deno zig ccache sccache staticcheck") {
		paths = append(paths, filepath.Join(base, name))
	}
	return append(paths, filepath.Join(home, ".gradle/caches"), filepath.Join(home, ".m2/repository"))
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
		if dirs = append(dirs, dir); filepath.Base(dir) == "bin" {
			dirs = append(dirs, filepath.Dir(dir))
		}
	}
	return dirs
}

// harmless names the variables that confined code inherits. They say where
// toolchains are and how to build. Proxies are left out: a URL can hold a password.
const harmless = `PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* CI NO_COLOR
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME SSL_CERT_FILE SSL_CERT_DIR
	GOROOT GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOTOOLCHAIN GOWORK GOPRIVATE GOEXPERIMENT CGO_ENABLED GOLANGCI_LINT_CACHE
	CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUST_BACKTRACE
	NODE_ENV NODE_PATH NVM_DIR VOLTA_HOME VIRTUAL_ENV PYTHONPATH PYENV_ROOT PYENV_VERSION CONDA_PREFIX UV_CACHE_DIR
	JAVA_HOME GEM_HOME GEM_PATH CC CXX CFLAGS CXXFLAGS LDFLAGS PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR`

// inherited returns the entries of this process's environment that one of
// names lets through. A name may end in *.
func inherited(names []string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			prefix, open := strings.CutSuffix(name, "*")
			return strings.HasPrefix(entry, name+"=") || open && strings.HasPrefix(entry, prefix)
		})
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
