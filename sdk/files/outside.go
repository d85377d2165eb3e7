package files

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// dependencies is the word in [files] read that stands for the folders of installed packages.
const dependencies = "dependencies"

// ReadableFolders returns the folders outside the project that the user's config
// lets the agent read. They exist, and their links are resolved. On first use
// it may ask go and python3 where they keep their packages.
func (sc *Scope) ReadableFolders() []string {
	if sc.readable != nil {
		return sc.readable
	}
	listed := sc.policy.Read
	if listed == nil {
		listed = []string{dependencies}
	}
	var names []string
	for _, name := range listed {
		if name == dependencies {
			names = append(names, sc.dependencyFolders()...)
		} else {
			names = append(names, roots.Abs("", name))
		}
	}
	sc.readable = []string{}
	for _, name := range names {
		dir, ok := sc.outsideProject(name)
		if info, err := os.Stat(dir); ok && err == nil && info.IsDir() && !slices.Contains(sc.readable, dir) {
			sc.readable = append(sc.readable, dir)
		}
	}
	return sc.readable
}

// readableTop returns the readable folder that holds the resolved path.
func (sc *Scope) readableTop(path string) (string, bool) {
	for _, dir := range sc.ReadableFolders() {
		if roots.Within(dir, path) {
			return dir, true
		}
	}
	return "", false
}

// refuseOutside returns the refusal of a name that leads outside all that may be used.
func (sc *Scope) refuseOutside(name, path string, use Use) error {
	reason := "it leads outside the root (" + sc.session.Root + ") and this session's worktrees"
	if use != Read {
		if _, ok := sc.readableTop(path); ok {
			reason += ", to a folder that can only be read"
		}
		return refuse(name, reason)
	}
	if worktree := innermost(sc.checkouts(), path); worktree != "" && !roots.Within(worktree, sc.session.Root) {
		return refuse(name, reason+", to another checkout of the repository. git_diff can read that")
	}
	if folders := sc.ReadableFolders(); len(folders) > 0 {
		reason += ". These can be read too: " + strings.Join(folders, ", ")
	}
	return refuse(name, reason+`. The user can list more folders, or "dependencies", under [files] read in `+
		sc.session.ConfigPath)
}

// outsideProject resolves an absolute path. ok is false if the agent could have
// a say in where it leads, because it passes through the project.
func (sc *Scope) outsideProject(path string) (resolved string, ok bool) {
	r, ok := trace("/", path, true)
	inProject := func(stop string) bool {
		return roots.Within(sc.session.Root, stop) || innermost(sc.checkouts(), stop) != ""
	}
	return r.end, ok && filepath.IsAbs(path) && !slices.ContainsFunc(r.stops(), inProject)
}

// dependencyFolders asks only the environment and programs outside the project,
// and runs those in /. So no go.mod, virtual environment or version file that the
// agent can write has a say.
func (sc *Scope) dependencyFolders() []string {
	const pythonPaths = `import site, sysconfig
print(*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"), sep="\n")`
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), roots.Abs("", "~/.cargo"))
	searchPath := filepath.SplitList(os.Getenv("PATH"))
	pythonPath := append([]string{filepath.Join(os.Getenv("VIRTUAL_ENV"), "bin")}, searchPath...)
	return slices.Concat(
		sc.askProgram(sc.findProgram("go", searchPath), "env", "GOMODCACHE", "GOROOT"),
		[]string{filepath.Join(cargo, "registry"), filepath.Join(cargo, "git")},
		sc.askProgram(sc.findProgram("python3", pythonPath), "-I", "-c", pythonPaths),
	)
}

// findProgram returns the first program of that name in dirs that is not the project's, or "".
func (sc *Scope) findProgram(name string, dirs []string) string {
	for _, dir := range dirs {
		program := filepath.Join(dir, name)
		if _, err := exec.LookPath(program); err != nil {
			continue
		}
		if _, ok := sc.outsideProject(program); ok {
			return program
		}
	}
	return ""
}

// programAnswers keeps what askProgram has learnt, by the program and its environment.
var programAnswers sync.Map

// askProgram returns the lines that a program prints, or none if it fails.
func (sc *Scope) askProgram(program string, args ...string) []string {
	if program == "" {
		return nil
	}
	env := proc.Environ(func(name string) bool { return name == "GOFLAGS" }, "GOTOOLCHAIN=local", "GOWORK=off")
	key := program + "\x00" + strings.Join(env, "\x00")
	if lines, ok := programAnswers.Load(key); ok {
		return lines.([]string)
	}
	result, err := proc.Run(sc.ctx, sc.session, proc.Cmd{
		Argv: append([]string{program}, args...), Dir: "/", Env: env,
		Timeout: 10 * time.Second, MaxOutput: 64 << 10, Unconfined: true,
	})
	if err != nil || result.ExitCode != 0 {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	programAnswers.Store(key, lines)
	return lines
}
