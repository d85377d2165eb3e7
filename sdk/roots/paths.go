package roots

import (
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. It compares text, so
// both should be clean and have their symlinks resolved.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	const sep = string(filepath.Separator)
	return dir != "" && ok && (rest == "" || strings.HasPrefix(rest, sep) || strings.HasSuffix(dir, sep))
}

// Abs returns path as a clean absolute path. A leading ~ is the home folder,
// and a relative path starts from base, or from the working directory if base
// is empty.
func Abs(base, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Real resolves the symlinks in as much of the clean absolute path as exists.
func Real(path string) string {
	existing := path
	if len(path) > maxPath || path == filepath.Clean(path) && isKnownReal(path) {
		return path
	}
	for {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(resolved, path[len(existing):])
		}
		parent := filepath.Dir(existing)
		if parent == existing {
			return path
		}
		existing = parent
	}
}

// maxPath is more than any OS takes.
const maxPath = 4096

// InGitDir reports whether any part of path is named .git, in any case.
func InGitDir(path string) bool {
	for part := range strings.SplitSeq(path, string(filepath.Separator)) {
		if strings.EqualFold(part, ".git") {
			return true
		}
	}
	return false
}

// InHomeDotFolder reports whether the resolved path is, or is inside, an entry
// of the home folder whose name begins with a dot.
func InHomeDotFolder(path string) bool {
	h := home()
	return h != "" && strings.HasPrefix(path, strings.TrimSuffix(h, "/")+"/.")
}

func home() string {
	dir, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return Real(dir)
}

// tooWide reports whether dir is the home folder or the top of the file system.
func tooWide(dir, home string) bool { return dir == home || dir == filepath.Dir(dir) }
