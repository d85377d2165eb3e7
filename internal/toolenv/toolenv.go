// Package toolenv names the environment variables that an agent's programs
// inherit. They say where toolchains are and how to build, and hold no secret.
package toolenv

import (
	"slices"
	"strings"
)

// Proxies are left out, because a URL can hold a password. The variables of
// asdf and mise are named one by one, because others of theirs hold tokens.
var names = strings.Fields(`PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* CI NO_COLOR
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME SSL_CERT_FILE SSL_CERT_DIR
	GOROOT GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOTOOLCHAIN GOWORK GOPRIVATE GOEXPERIMENT CGO_ENABLED
	GOLANGCI_LINT_CACHE
	CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUST_BACKTRACE
	NODE_ENV NODE_PATH NVM_DIR VOLTA_HOME VIRTUAL_ENV PYTHONPATH PYENV_ROOT PYENV_VERSION CONDA_PREFIX UV_CACHE_DIR
	JAVA_HOME GEM_HOME GEM_PATH CC CXX CFLAGS CXXFLAGS LDFLAGS PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
	ASDF_DIR ASDF_DATA_DIR ASDF_CONFIG_FILE ASDF_TOOL_VERSIONS_FILENAME ASDF_DEFAULT_TOOL_VERSIONS_FILENAME
	ASDF_*_VERSION
	MISE_DATA_DIR MISE_CONFIG_DIR MISE_CACHE_DIR MISE_STATE_DIR MISE_INSTALLS_DIR MISE_GLOBAL_CONFIG_FILE
	MISE_TRUSTED_CONFIG_PATHS MISE_ENV MISE_*_VERSION`)

// Passes reports whether the variable is inherited.
func Passes(variable string) bool { return Matches(names, variable) }

// machineNames say where this machine's services are, which confined code cannot use.
var machineNames = strings.Fields(`TMPDIR TMP TEMP XDG_* DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS
	SSH_AUTH_SOCK GNUPGHOME DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG CONTAINER_HOST KUBECONFIG
	LD_LIBRARY_PATH DYLD_LIBRARY_PATH NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_AUTHOR_* GIT_COMMITTER_*
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy GOPROXY GONOSUMDB GOSUMDB`)

// PassesUnconfined is [Passes] for a program that is not confined. A URL with a password is left out.
func PassesUnconfined(variable, value string) bool {
	hasPassword := strings.Contains(value, "://") && strings.Contains(value, "@") && !strings.HasPrefix(value, "ssh://")
	return Passes(variable) || Matches(machineNames, variable) && !hasPassword
}

// Matches reports whether the variable fits one of patterns. A pattern is a
// name, in which one * stands for any text.
func Matches(patterns []string, variable string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, suffix, hasStar := strings.Cut(pattern, "*")
		if !hasStar {
			return variable == pattern
		}
		rest, ok := strings.CutPrefix(variable, prefix)
		return ok && strings.HasSuffix(rest, suffix)
	})
}
