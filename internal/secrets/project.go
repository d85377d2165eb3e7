package secrets

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/roots"
)

const maxEnvFile = 1 << 20

// projects holds a *project for each root that this process has been asked about.
var projects sync.Map

// A project remembers where the .env files of one root are, and what they have held.
type project struct {
	mu      sync.Mutex
	folders *folderIndex
	// read has the stamp of each file as it was last read.
	read map[string]stamp
	// masks only grow: a value that was replaced can still be in a diff or a log.
	masks *Masks
	// aheadUntil is when [SearchAhead] stops, and zero once it has.
	aheadUntil time.Time
}

// Of returns the Masks for the .env files in and below root that git does not track. Those of the repository's main
// checkout count too. Files that have not changed are not read again, so the usual cost is one stat for each.
//
// A new file at the top is found at once, and one further down within [searchEvery]. If hint, such as the arguments
// of a call, mentions a .env file, it is looked for at once.
func Of(root string, hint []byte) *Masks {
	if root == "" {
		return nil
	}
	p := projectAt(root)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refresh(hint)
	return p.masks
}

func projectAt(root string) *project {
	known, ok := projects.Load(root)
	if !ok {
		tops := []string{root}
		if checkout, ok := roots.FindCheckout(root); ok && checkout.Linked() {
			tops = append(tops, checkout.All()[0].Path)
		}
		known, _ = projects.LoadOrStore(root, &project{folders: newFolderIndex(tops), read: map[string]stamp{}})
	}
	return known.(*project)
}

// Found returns what the searches of [Of] have found in root, for a plugin to [Adopt].
func Found(root string) *pluginv1.EnvFiles {
	if root == "" {
		return nil
	}
	p := projectAt(root)
	p.mu.Lock()
	defer p.mu.Unlock()
	found := &pluginv1.EnvFiles{SearchedNs: p.folders.searched.UnixNano()}
	for _, path := range p.folders.found {
		found.Paths = append(found.Paths, []byte(path))
	}
	return found
}

// Adopt takes the host's last search of the session's root for one of this process's own.
func Adopt(s *sdk.Session) {
	paths, searched := s.EnvFiles()
	p := projectAt(s.Root)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range paths {
		p.folders.note(path)
	}
	// Unlike the host's time, one that is worked out from now is not moved when the clock is set.
	if age := time.Since(searched); age >= 0 && age < time.Since(p.folders.searched) {
		p.folders.searched = time.Now().Add(-age)
	}
}

func (p *project) refresh(hint []byte) {
	changed := map[string][]string{} // the names of the changed files, by folder
	for _, path := range p.folders.envFiles(hint) {
		if now := stampOf(path); now != p.read[path] || now.isFresh {
			p.read[path] = now
			changed[filepath.Dir(path)] = append(changed[filepath.Dir(path)], filepath.Base(path))
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(changed)) {
		p.masks = p.masks.with(needlesIn(dir, changed[dir]))
	}
}

// needlesIn returns the needles of the named files in dir. A value that a committed file there has too, such as a
// default from .env.example, is no secret.
func needlesIn(dir string, names []string) (needles []needle) {
	byFile := map[string][]needle{}
	for _, name := range names {
		if found := readNeedles(filepath.Join(dir, name)); len(found) > 0 && !isTemplate(name) {
			byFile[name] = found
		}
	}
	if len(byFile) == 0 {
		return nil
	}
	isPublic := map[string]bool{}
	for name, isUnchanged := range trackedEnvFiles(dir) {
		delete(byFile, name)
		if isUnchanged {
			for _, n := range readNeedles(filepath.Join(dir, name)) {
				isPublic[n.text] = true
			}
		}
	}
	for _, name := range names {
		needles = append(needles, slices.DeleteFunc(byFile[name], func(n needle) bool { return isPublic[n.text] })...)
	}
	return needles
}

// WithFile returns Masks that also hide the secrets in content, if a file of that name is a .env file.
// It is for a version that may no longer be on the disk.
func (m *Masks) WithFile(name, content string) *Masks {
	if !IsEnvFile(name) || isTemplate(name) {
		return m
	}
	return m.with(needlesOf(content))
}

func readNeedles(path string) []needle { return needlesOf(readEnvFile(path)) }

func needlesOf(content string) (needles []needle) {
	for _, v := range parseEnv(content) {
		needles = append(needles, v.needles()...)
	}
	return needles
}

// readEnvFile returns as much of a regular file as can be read.
func readEnvFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // opening a password manager's pipe would use up what it holds
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, maxEnvFile))
	return string(data)
}

// trackedEnvFiles returns the .env files in dir that git tracks, and for each whether it is as the index has it.
// If git cannot say, there are none.
func trackedEnvFiles(dir string) map[string]bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	git := proc.Git(dir, "-c", "core.fsmonitor=false", "ls-files", "-z", "--stage")
	cmd := exec.CommandContext(ctx, git.Argv[0], git.Argv[1:]...)
	cmd.Dir, cmd.Env = git.Dir, git.Env
	out, _ := cmd.Output()
	tracked := map[string]bool{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		// An entry is "MODE HASH STAGE\tNAME".
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && !strings.Contains(name, "/") && IsEnvFile(name) {
			tracked[name] = hasBlobHash(filepath.Join(dir, name), fields[1])
		}
	}
	return tracked
}

// hasBlobHash compares a file with a blob. Asking git to do so could run one of the project's filters.
func hasBlobHash(path, hash string) bool {
	content := readEnvFile(path)
	blob := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return hash == fmt.Sprintf("%x", sha1.Sum(blob)) || hash == fmt.Sprintf("%x", sha256.Sum256(blob))
}
