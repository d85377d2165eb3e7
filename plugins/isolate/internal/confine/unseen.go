package confine

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lds/lds/sdk/roots"
)

// maxSteps bounds the links and the interpreters that are followed from one name.
const maxSteps = 40

var (
	// notFoundError finds a file or a program that is missing. bash says "required file" of an interpreter.
	notFoundError = lazyPattern(`(?i)no such file or directory|ENOENT|not found`)
	// programInLine finds the name of a program that could not be started, as bwrap, bash, dash and env print it.
	programInLine = lazyPattern(
		`^bwrap: execvp (.+): |(?:line )?\d+: (.+?): (?:cannot execute|command not found|not found)|env: ['‘](.+)['’]: `)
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
		unseen := p.firstUnseen(path)
		if unseen == "" {
			continue
		}
		r := p.ruleFor(unseen)
		switch {
		case r.access == hidden && unseen != path:
			return fmt.Sprintf("%s needs %s. %s", name, unseen, w.hiddenHint(p, r, unseen))
		case r.access == private && unseen != r.path:
			needs := ""
			if unseen != path {
				needs = fmt.Sprintf("%s needs %s. ", name, unseen)
			}
			return needs + w.privateHint(r, unseen)
		}
	}
	return ""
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
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		return hint + ". Commands reach no socket of another program" // and no grant is suggested that would change that
	}
	// A program needs what lies beside its bin folder, and a link can be opened only with its folder.
	grant := filepath.Dir(path)
	if filepath.Base(grant) == "bin" && filepath.Dir(grant) != r.path {
		grant = filepath.Dir(grant)
	}
	if grant == r.path {
		if roots.Real(path) != path {
			return hint + ". It is a link; use its target instead"
		}
		grant = path
	}
	return hint + ". " + w.grantHint(fmt.Sprintf("read = [%q]", grant))
}

// firstUnseen follows path through its links and the interpreters of scripts. It returns the first file on that way
// that exists and that the code cannot see, or "". It opens no such file.
func (p *plan) firstUnseen(path string) string {
	for range maxSteps {
		step, rest := firstLink(path)
		if !exists(step) {
			return ""
		}
		if seen := p.ruleFor(step).access; seen == hidden || seen == private {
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
