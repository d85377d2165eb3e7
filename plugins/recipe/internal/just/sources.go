package just

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lds/lds/sdk/roots"
)

const maxSource = 4 << 20

// Candidates returns the paths at which dir's justfile may be, in order.
func Candidates(dir string) []string {
	var paths []string
	for _, name := range []string{"justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile", ".JUSTFILE"} {
		paths = append(paths, filepath.Join(dir, name))
	}
	if Find(paths) != "" {
		return paths
	}
	entries, _ := os.ReadDir(dir) // just takes the name in any letter case
	for _, entry := range entries {
		if strings.EqualFold(strings.TrimPrefix(entry.Name(), "."), "justfile") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Find returns the first of paths that is a file, or "".
func Find(paths []string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// Sources are the files that a justfile is made of. The dump does not name
// imports, so they are found in the text; a false find only costs a stat.
type Sources struct {
	// Watched holds every path that matters, present or not.
	Watched []string
	// Texts holds those that are present.
	Texts map[string]string
	// Unsure says that an import or a module could not be followed.
	Unsure bool

	modules []moduleLine
}

// A moduleLine is a `mod` line of a file in dir, and the files that it may stand for.
type moduleLine struct {
	dir, name string
	paths     []string
}

// functionDefinition matches the start of a line such as `name(a, b) := ...`.
var functionDefinition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([\w-]+)[\s\\]*\(`)
})

var inclusion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(?:import\s*\??|mod(?:\s*\?\s*|\s+)([\w-]+))\s*(?:(x?)('[^']*'|"(?:[^"\\]|\\.)*"))?\s*(.?)`,
	)
})

func readSources(path string) (*Sources, error) {
	s := &Sources{Watched: []string{path}, Texts: map[string]string{}}
	seen := map[string]bool{} // by resolved path, which ends a cycle through links
	for i := 0; i < len(s.Watched); i++ {
		file := s.Watched[i]
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if info.Size() > maxSource {
			return s, fmt.Errorf("%s is over %d MiB", file, maxSource>>20)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return s, err
		}
		s.Texts[file] = strings.TrimPrefix(string(data), "\ufeff")
		if resolved := roots.Real(file); !seen[resolved] {
			seen[resolved] = true
			for line := range strings.Lines(s.Texts[file]) {
				if strings.HasPrefix(line, "import") || strings.HasPrefix(line, "mod") {
					s.follow(filepath.Dir(file), line)
				}
			}
		}
	}
	return s, nil
}

// follow watches the files that an `import` or `mod` line may stand for.
func (s *Sources) follow(dir, line string) {
	match := inclusion().FindStringSubmatch(line)
	if match == nil {
		return
	}
	module, expands, quoted, next := match[1], match[2] != "", match[3], match[4]
	if next != "" && next != "#" {
		// A recipe or variable named import, or a string or line break of a rarer kind.
		s.Unsure = s.Unsure || quoted != "" || next == `\`
		return
	}
	var paths []string
	if quoted != "" {
		name, err := strconv.Unquote(quoted)
		if err != nil || quoted[0] == '\'' {
			name = quoted[1 : len(quoted)-1]
		}
		if expands {
			s.Unsure = s.Unsure || strings.Contains(name, ":-")
			name = os.ExpandEnv(name)
		}
		paths = []string{roots.Abs(dir, name)}
	}
	if module != "" {
		folder := filepath.Join(dir, module)
		if quoted == "" {
			paths = []string{folder + ".just"}
		} else {
			folder = paths[0]
		}
		paths = append(append(paths, filepath.Join(folder, "mod.just")), Candidates(folder)...)
		s.modules = append(s.modules, moduleLine{dir, module, paths})
	}
	for _, path := range paths {
		if !slices.Contains(s.Watched, path) {
			s.Watched = append(s.Watched, path)
		}
	}
}

// moduleFile returns the file of a module of the justfile at parent, or "".
func (s *Sources) moduleFile(parent, name string) (file string) {
	for _, line := range s.modules {
		// The line may also be in an import from another folder.
		if line.name == name && (file == "" || line.dir == filepath.Dir(parent)) {
			file = cmp.Or(Find(line.paths), file)
		}
	}
	return file
}

// functions returns the names of those that the files define.
func (s *Sources) functions() (names []string) {
	for _, text := range s.Texts {
		for _, match := range functionDefinition().FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// digest identifies all that a dump depends on.
func (s *Sources) digest() [sha256.Size]byte {
	hash := sha256.New()
	program, _ := exec.LookPath("just")
	if info, err := os.Stat(program); err == nil {
		fmt.Fprintln(hash, program, info.Size(), info.ModTime().UnixNano())
	}
	for _, path := range s.Watched {
		text, present := s.Texts[path]
		fmt.Fprintf(hash, "%s\x00%t%d\x00%s", path, present, len(text), text)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// HasLine reports whether a line of any of the files begins with one of prefixes.
func (s *Sources) HasLine(prefixes ...string) bool {
	for _, text := range s.Texts {
		for _, prefix := range prefixes {
			if strings.HasPrefix(text, prefix) || strings.Contains(text, "\n"+prefix) {
				return true
			}
		}
	}
	return false
}

// Texts returns the text of the justfile at path, and of each file that it includes, by their paths.
func Texts(path string) map[string]string {
	sources, _ := readSources(path) // a file that cannot be read has no text, and just will say so
	return sources.Texts
}
