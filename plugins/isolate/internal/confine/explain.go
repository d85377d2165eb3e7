package confine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/proxy"
	"github.com/lds/lds/sdk/roots"
)

const (
	maxHints = 4
	// maxLineLength and maxPathsTried bound the search of the output.
	maxLineLength, maxPathsTried = 2000, 200
)

// These find the OS's refusals in what programs print.
var (
	readOnlyError = lazyPattern(`(?i)read-only file system|EROFS`)
	busyError     = lazyPattern(`(?i)resource busy|EBUSY`)
	deniedError   = lazyPattern(`(?i)permission denied|operation not permitted|EACCES|EPERM`)
	missingError  = lazyPattern(`(?i)no such file or directory|ENOENT`)
	// Node reports a folder that it may not make as a missing one.
	nodeMkdirError = lazyPattern(`ENOENT: no such file or directory, mkdir '`)
	// gitWriteError finds git's failure to write, where it names no path.
	gitWriteError = lazyPattern(`(?i)index\.lock|\.lock['"]|cannot lock|unable to (create|write) (temporary|loose|new)|` +
		`insufficient permission for adding`)
	socketError   = lazyPattern(`(?i)socket|listen|bind|connect`)
	fullError     = lazyPattern(`(?i)no space left on device|ENOSPC`)
	nestedSandbox = lazyPattern(`sandbox_apply: Operation not permitted`)
	gitError      = lazyPattern(`^(fatal|error): `)
	stashes       = lazyPattern(`\bgit stash\b`)
	offlineError  = lazyPattern(`(?i)could not resolve|failure in name resolution|name or service not known|` +
		`nodename nor servname|EAI_AGAIN|\bENOTFOUND|ENETUNREACH|network is unreachable|dial tcp: lookup `)
)

// pathInLine finds what may be a path in an error message.
var pathInLine = lazyPattern(strings.Join([]string{
	`\B'(.+?)'(?:[\s:,.;)\]]|$)`, // in single quotes, which are not the apostrophes of a word or of the path
	`"([^"]+)"`,
	`‘([^’]+)’`,
	`(/(?:[^\s:"]| [^\s:"'/])+): `, // bare before the error, where it can hold spaces
	`([^\s:'"‘’,()]*/[^\s:'"‘’,()]*)`,
	`([^\s:]+): [A-Z]`,
}, "|"))

const gitHint = "commands can read .git, but not write it. Use the git tools, such as git_commit"

// explain says what the confinement refused in a run, and what to do about it. It
// says nothing unless the proxy or the output shows a refusal.
func (w *wrapper) explain(p *plan, ended outcome) (hints []string) {
	add := func(hint string) {
		if hint != "" && len(hints) < maxHints && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	for _, v := range ended.visits {
		if len(hints) == maxHints {
			break
		}
		// The program sees only the proxy's failure, and may report it as a missing package.
		if v.outcome != proxy.Unreachable || ended.status != 0 {
			add(w.visitHint(v))
		}
	}
	// git stash fails without a word when it cannot write.
	if ended.status != 0 && len(w.binds) == 0 && strings.TrimSpace(ended.output) == "" &&
		stashes().MatchString(strings.Join(p.argv, " ")) {
		add(gitHint)
	}
	tried := 0
	for line := range strings.Lines(ended.output) {
		if len(line) > maxLineLength || tried > maxPathsTried || len(hints) == maxHints {
			continue
		}
		// A pipeline can end well though git has failed. Any other such line may only be text that was printed.
		gitFailed := gitError().MatchString(line) && (readOnlyError().MatchString(line) || deniedError().MatchString(line))
		if ended.status == 0 && !gitFailed {
			continue
		}
		if !p.network && len(ended.visits) == 0 && offlineError().MatchString(line) {
			add(w.offlineHint(ended))
		}
		add(w.localPortHint(p, line, ended))
		add(w.backendHint(p, line))
		add(w.loginHint(p, line))
		if hint := w.unseenHint(p, line, &tried); hint != "" {
			add(hint)
		} else {
			add(w.fileHint(p, line, &tried))
		}
	}
	return hints
}

// visitHint explains why the proxy did not reach a host, and asks for the host if it was refused.
func (w *wrapper) visitHint(v visit) string {
	switch {
	case v.Port == 0, isUnasked(v.Host):
	case v.outcome == proxy.NotListed:
		return v.Host + " is not an allowed host. " + w.askForHost(v.Host, v.Port)
	case v.outcome == proxy.NotPublic:
		return v.Host + " has an address that is not public, which a wildcard never allows. " + w.askForHost(v.Host, v.Port)
	case v.outcome == proxy.RedirectNotPublic:
		return v.Host + " redirects a download to an address that is not public. The user can list that host"
	case v.outcome == proxy.Unreachable:
		return v.Host + " is an allowed host, but this machine could not reach it"
	}
	return ""
}

// offlineHint explains a failure to reach a host without the proxy.
func (w *wrapper) offlineHint(ended outcome) string {
	if ended.noProxy != nil {
		return fmt.Sprintf("commands can reach no host, as %v. %s", ended.noProxy, w.networkHint())
	}
	return "only programs that use HTTPS_PROXY can reach a host, and this one seems not to. " +
		w.networkHint()
}

func (w *wrapper) networkHint() string {
	table := "[isolation]"
	if w.name != "" {
		table += fmt.Sprintf(" or [isolation.for.%q]", w.name)
	}
	return fmt.Sprintf("The user can allow it with network = true under %s in %s", table, w.session.ConfigPath)
}

// fileHint explains a line of output, if it tells of a path that the plan closes.
func (w *wrapper) fileHint(p *plan, line string, tried *int) string {
	readOnly := readOnlyError().MatchString(line)
	busy := busyError().MatchString(line)
	denied := deniedError().MatchString(line)
	if !readOnly && !busy && !denied && !missingError().MatchString(line) {
		return ""
	}
	for _, name := range pathsInLine(line) {
		*tried++
		path := roots.Real(roots.Abs(p.dir, name))
		r := p.ruleFor(path)
		// Only Landlock and Seatbelt refuse a write by denying it, and the user may be denied it too.
		deniedWrite := denied && !w.Isolation.mounts() || nodeMkdirError().MatchString(line)
		refusedWrite := readOnly || deniedWrite && couldWrite(path)
		switch inWorkspace := p.top != "" && roots.Within(p.top, path); {
		case r.access == hidden:
			return w.hiddenHint(p, r, path)
		case r.access.writable() && denied && slices.Contains(p.fixedFolders, filepath.Dir(path)):
			return fmt.Sprintf("under Landlock, commands cannot add, remove or rename a file directly in %s, since it "+
				"holds .git or a protected file. Use the file tools for that, or work in a worktree. `lds doctor` says "+
				"how the user can lift this", filepath.Dir(path))
		case r.access == private && !w.Isolation.mounts() && denied:
			return w.privateHint(r, path)
		case filepath.Base(path) == ".git" && !inWorkspace && refusedWrite && strings.Contains(line, "leading directories"):
			return "a command can make a worktree only inside this checkout or in $TMPDIR. Or call git_worktree_add"
		case roots.InGitDir(path) && r.access == read && (refusedWrite || busy):
			return gitHint
		case r.access == pinned && r.path == path && busy:
			return fmt.Sprintf("%s holds a protected file or a checkout, so commands cannot move or remove it", path)
		case r.access == read && inWorkspace && (refusedWrite || busy):
			return fmt.Sprintf("%s is protected, because it decides what may run. Ask the user to make the change, "+
				"or to list it under [files] unprotect in %s", r.path, w.session.ConfigPath)
		case r.access == read && r.vital && refusedWrite:
			return r.path + " belongs to lds itself, and no grant lets commands change it"
		case (r.access == read || r.access == passage) && refusedWrite:
			return fmt.Sprintf("%s is outside the checkout that this command may write; $TMPDIR is open too. %s",
				path, w.askToWrite(folderToGrant(path)))
		}
	}
	if (readOnly || denied) && gitError().MatchString(line) && gitWriteError().MatchString(line) {
		return gitHint
	}
	return ""
}

// pathsInLine returns what may be paths in a line. The last comes first, as the path that failed follows the program's
// own name.
func pathsInLine(line string) (paths []string) {
	for _, match := range slices.Backward(pathInLine().FindAllStringSubmatch(line, -1)) {
		paths = append(paths, cmp.Or(match[1:]...))
	}
	return paths
}

// hiddenHint says why the rule r hides path.
func (w *wrapper) hiddenHint(p *plan, r rule, path string) string {
	switch {
	case slices.Contains(p.worktrees, r.path):
		return r.path + " is another checkout, which commands here do not see. If it is yours, pass it as working_dir"
	case p.top != "" && roots.Within(p.top, path):
		return r.path + " is hidden by [files] hide in the user's config"
	case w.isOwn(path):
		return r.path + " belongs to lds itself, and is hidden from commands"
	}
	return fmt.Sprintf("%s is hidden from commands, as it may hold credentials. %s",
		r.path, w.askToRead(r.path))
}

// isOwn reports whether a resolved path is among lds's own files, which no grant opens.
func (w *wrapper) isOwn(path string) bool {
	s := w.session
	holds := func(own string) bool { return own != "" && roots.Within(roots.Real(own), path) }
	return slices.ContainsFunc([]string{s.StateDir, s.CacheDir, s.ConfigPath}, holds)
}

// mounts reports whether the backend makes paths read-only by mounting them so.
func (iso *Isolation) mounts() bool { return iso.Name == "bubblewrap" || iso.Name == "container" }

func couldWrite(path string) bool { return unix.Access(nearestExisting(path), unix.W_OK) == nil }

func nearestExisting(path string) string {
	for !exists(path) {
		path = filepath.Dir(path)
	}
	return path
}

// folderToGrant returns what to open so that path can be written. That is never
// all of the home folder, so it may have to be made first.
func folderToGrant(path string) string {
	home, _ := os.UserHomeDir()
	for !exists(path) && !roots.Within(filepath.Dir(path), roots.Real(home)) {
		path = filepath.Dir(path)
	}
	return path
}
