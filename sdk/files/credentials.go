package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/sdk/roots"
)

// credentialNames are hidden at any depth in a folder outside the project.
var credentialNames = sync.OnceValue(func() globs {
	return compile(strings.Fields(`.env .env.* .envrc .ssh .gnupg .aws .netrc .git-credentials .npmrc .pypirc .pgpass
		id_rsa id_dsa id_ecdsa id_ed25519`))
})

// holdsCredentials reports whether the path, which lies outside the project in the
// folder top, is kept from the agent. Only a grant of a credential itself opens that.
func (sc *Scope) holdsCredentials(top, path string) bool {
	if sc.isOwn(path) {
		return true
	}
	if sc.operator || !within(sc.private(), path) && !credentialNames().cover(top, path) {
		return false
	}
	return !slices.ContainsFunc(sc.grantsFor(Read), func(granted string) bool {
		return roots.Within(granted, path) && sc.isCredential(granted)
	})
}

func (sc *Scope) isCredential(path string) bool {
	return within(sc.private(), path) || credentialNames().cover("/", path)
}

// isOwn reports whether path lies where no setting and no grant can open it.
// lds's own folders have tokens, and copies of other projects' files.
func (sc *Scope) isOwn(path string) bool { return within(sc.own(), path) }

func within(foldedDirs []string, path string) bool {
	folded := fold(path)
	return slices.ContainsFunc(foldedDirs, func(dir string) bool { return roots.Within(dir, folded) })
}

// foldAll returns the absolute ones of paths in folded case, as they are and with their links resolved.
func foldAll(paths ...string) (folded []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			folded = append(folded, fold(path), fold(roots.Real(path)))
		}
	}
	return slices.Compact(folded)
}

// CredentialPaths returns the files and folders in which the user whose home
// folder is given commonly keeps credentials. They need not exist.
func CredentialPaths(home string) (paths []string) {
	under := func(dir, names string) {
		for name := range strings.FieldsSeq(names) {
			if filepath.IsAbs(dir) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	under(home, `.ssh .gnupg .aws .azure .kube .oci .docker .pki .password-store .mozilla .thunderbird
		.netrc .git-credentials .git-credential-cache .npmrc .pypirc .pgpass .my.cnf .s3cfg .boto .vault-token .terraformrc
		.terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials
		.m2/settings.xml .gradle/gradle.properties .cache/huggingface/token
		.claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .cursor/mcp.json
		.bash_history .zsh_history .python_history .psql_history
		Library/Keychains Library/Cookies Library/Safari`)
	under(filepath.Join(home, "Library/Application Support"), "Google/Chrome Chromium Firefox BraveSoftware")
	under(os.Getenv("CARGO_HOME"), "credentials credentials.toml")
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
	under("/etc", "shadow shadow- gshadow gshadow- ssl/private")
	hostKeys, _ := filepath.Glob("/etc/ssh/ssh_host_*_key")
	return append(paths, hostKeys...)
}
