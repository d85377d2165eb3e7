package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk/roots"
)

// backendHint explains a line of output that tells of something which this backend cannot give.
func (w *wrapper) backendHint(p *plan, line string) string {
	switch isSocketDenied := deniedError().MatchString(line) && socketError().MatchString(line); {
	case isSocketDenied && slices.ContainsFunc(p.gateways, func(dir string) bool { return strings.Contains(line, dir) }):
		return "under Landlock, commands have no Unix sockets, and this program needs one. Use lds's tools for the job"
	case p.noSockets && (isSocketDenied || connectError().MatchString(line)):
		return "commands have no network here, not even loopback: this machine forbids the user namespace that would " +
			"keep it apart from the user's. `lds doctor` gives the command that allows one. " + w.networkHint()
	case isSocketDenied && w.Isolation.Name == "landlock":
		return "under Landlock, commands have no Unix sockets; use a port of 127.0.0.1"
	case nestedSandbox().MatchString(line):
		return "sandboxes do not nest on macOS. Turn the program's own off, as with `swift build --disable-sandbox`"
	case fullError().MatchString(line) && w.Isolation.Name == "bubblewrap" &&
		(strings.Contains(line, "/var/tmp") || strings.Contains(line, "/dev/shm")):
		return fmt.Sprintf("/var/tmp and /dev/shm are in memory, and each holds a quarter of memory_mb under [isolation] "+
			"(%d MB). /tmp is on disk; for Go, set GOTMPDIR=/tmp", w.Isolation.TmpfsSize()>>20)
	}
	return ""
}

// loginErrors find a package manager's report that a registry wants a login. files are where it keeps one.
var loginErrors = []struct {
	pattern func() *regexp.Regexp
	files   string
}{
	{lazyPattern(`npm (ERR!|error) code (E40[13]|ENEEDAUTH)|ERR_PNPM_FETCH_40[13]`), ".npmrc"},
	{lazyPattern(`^error .*(401 Unauthorized|\\?"401)`), ".npmrc .yarnrc"},
	{lazyPattern(`YN00(41|33)`), ".yarnrc.yml"},
	{lazyPattern(`(?i)401 Error|401 Client Error|User for \S+:|valid authentication credentials`),
		".config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .netrc"},
	{lazyPattern(`\[ERROR\].*\b401\b`), ".m2/settings.xml"},
	{lazyPattern(`Received status code 401`), ".gradle/gradle.properties"},
	{lazyPattern(`no token found|authenticated registries require`), ".cargo/credentials.toml"},
	{lazyPattern(`^go: .*401 Unauthorized`), ".netrc"},
}

// loginHint explains a registry's refusal, if the user has a login that the code was not given.
func (w *wrapper) loginHint(p *plan, line string) string {
	for _, known := range loginErrors {
		if !known.pattern().MatchString(line) {
			continue
		}
		for name := range strings.FieldsSeq(known.files) {
			path := roots.Real(w.user.Path(name))
			if r := p.ruleFor(path); r.access.hides() && holdsLogin(path) {
				return fmt.Sprintf("the registry wants a login, and commands do not get those in %s. %s",
					path, w.askToRead(path))
			}
		}
	}
	return ""
}

func holdsLogin(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := os.ReadFile(path)
	text := strings.ToLower(string(data))
	return filepath.Base(path) == ".netrc" || strings.Contains(text, "auth") || strings.Contains(text, "password") ||
		secrets.Redact(text) != text
}
