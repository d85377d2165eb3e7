package confine

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lds/lds/sdk/roots"
)

// maxSteps bounds the links and the interpreters that are followed from one name.
const maxSteps = 40

var (
	// notFoundError finds a file or a program that is missing. bash says "required file" of an interpreter.
	notFoundError = lazyPattern(`(?i)no such file or directory|ENOENT|not found|does not exist`)
	// programInLine finds the name of a program that could not be started, as bash, dash and env print it.
	programInLine = lazyPattern(
		`(?:line )?\d+: (.+?): (?:cannot execute|command not found|not found)|env: ['‘](.+)['’]: `)
	createError     = lazyPattern(`cannot (touch|create)`)
	interpreterLine = lazyPattern(`^#![ \t]*(/\S+)`)
)

// unseenHint explains a line of output that misses a file, if the user has that file and the code cannot see it.
func (w *wrapper) unseenHint(p *plan, line string, tried *int) string {
	if !notFoundError().MatchString(line) {
		return ""
	}
	for _, name := range missedNames(line) {
		*tried++
		path := roots.Abs(p.dir, name)
		// Where the project's home has a path of its own, ~ leads there, and the agent may have meant the user's.
		if rest, ok := strings.CutPrefix(path, p.home.Dir); ok && !p.home.Mounted && !exists(path) {
			path, name = w.user.Home+rest, w.user.Home+rest
		}
		unseen := p.firstUnseen(path)
		if unseen == "" {
			if hint := w.unseenFolderHint(p, line, path); hint != "" {
				return hint
			}
			continue
		}
		r := p.ruleFor(unseen)
		switch {
		case r.access == hidden && unseen == path && !p.home.Mounted:
			return w.hiddenHint(p, r, unseen)
		case r.access == hidden && unseen != path:
			return fmt.Sprintf("%s needs %s. %s", name, unseen, w.hiddenHint(p, r, unseen))
		case r.access != hidden && unseen != r.path && (r.source == "" || !exists(r.source+unseen[len(r.path):])):
			needs := ""
			if unseen != path {
				needs = fmt.Sprintf("%s needs %s. ", name, unseen)
			}
			return needs + w.privateHint(r, unseen)
		}
	}
	return ""
}

// unseenFolderHint explains a failure to make a file in a folder that the user's home has, and the project's has not.
func (w *wrapper) unseenFolderHint(p *plan, line, path string) string {
	folder := filepath.Dir(path)
	r := p.ruleFor(folder)
	if r.access != private || r.source == "" || !createError().MatchString(line) || !isFolder(folder) ||
		exists(r.source+folder[len(r.path):]) {
		return ""
	}
	return fmt.Sprintf("Commands have a home of their own, which has no %s until you make it. Or you may "+
		"mean the user's. %s", folder, w.askToWrite(folder))
}

// missedNames returns the paths in a line, and the place on PATH of a program that it names.
func missedNames(line string) (names []string) {
	if match := programInLine().FindStringSubmatch(line); match != nil {
		name := strings.Join(match[1:], "")
		if strings.Contains(name, "/") {
			return []string{name}
		}
		if path, err := exec.LookPath(name); err == nil {
			return []string{path}
		}
	}
	return pathsInLine(line)
}

func (w *wrapper) privateHint(r rule, path string) string {
	hint := fmt.Sprintf("Commands have a %s of their own, so the user's %s is hidden", r.path, path)
	if roots.Within(w.user.Home, path) {
		hint = fmt.Sprintf("Commands have a home of their own, so the user's %s is hidden", path)
	} else if !w.Isolation.mounts() {
		hint = fmt.Sprintf("%s is closed to commands, whose temp folder is $TMPDIR", r.path)
		if !exists(path) {
			return hint
		}
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		return hint + ". Commands reach no socket of another program" // and no grant is suggested that would change that
	}
	grant := pathToGrant(r, path)
	if grant == "" {
		return hint + ". It is a link; use its target instead"
	}
	return hint + ". " + w.askToRead(grant)
}

// pathToGrant returns the least that lets code use a path which the rule r hides, or "" if nothing would.
// A program needs what lies beside its bin folder, and a link can be opened only with its folder.
func pathToGrant(r rule, path string) string {
	folder := filepath.Dir(path)
	isWide := func(dir string) bool {
		return roots.Within(dir, r.path) || slices.Contains(wideFolders, filepath.Base(dir))
	}
	switch {
	case filepath.Base(folder) == "bin" && !isWide(filepath.Dir(folder)):
		return filepath.Dir(folder)
	case roots.Real(path) == path:
		return path
	case !isWide(folder):
		return folder
	}
	return ""
}

// wideFolders hold the files of many programs.
var wideFolders = []string{".local", ".config", ".cache", ".cargo", "share"}

// firstUnseen follows path through its links and the interpreters of scripts. It returns the first file on that way
// that exists and that the code cannot see, or "". It opens no such file.
func (p *plan) firstUnseen(path string) string {
	for range maxSteps {
		step, rest := firstLink(path)
		if !exists(step) {
			return ""
		}
		if p.ruleFor(step).access.hides() {
			return step
		}
		if target, err := os.Readlink(step); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(filepath.Dir(step), target)
			}
			path = filepath.Join(target, rest)
		} else if path = interpreterOf(step); path == "" {
			return ""
		}
	}
	return ""
}

// firstLink splits an absolute path after its first link. A path that has none is returned whole.
func firstLink(path string) (link, rest string) {
	link = "/"
	names := strings.Split(path, "/")
	for i, name := range names {
		link = filepath.Join(link, name)
		if _, err := os.Readlink(link); err == nil {
			return link, filepath.Join(names[i+1:]...)
		}
	}
	return link, ""
}

// interpreterOf returns the program that the first line of a script names, or "".
func interpreterOf(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 512)
	n, _ := file.Read(head) // a file that cannot be read names nothing
	if match := interpreterLine().FindSubmatch(head[:n]); match != nil {
		return string(match[1])
	}
	return ""
}
