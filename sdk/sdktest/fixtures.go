package sdktest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// GitConfig is the user's git config in a scratch home.
const GitConfig = "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n"

// ScratchHome points HOME at a new folder for the rest of the test, and
// returns it. It unsets the variables that would lead lds, git or gh back to
// the real user's files, and gives git an identity.
func ScratchHome(t testing.TB) string {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); IsUserVariable(name) {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	home := TempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	WriteFiles(t, home, map[string]string{".gitconfig": GitConfig})
	return home
}

// IsUserVariable reports whether an environment variable would carry the real
// user's settings into a test.
func IsUserVariable(name string) bool {
	for _, prefix := range []string{
		"XDG_", "GIT_", "GH_", "GITHUB_", "JUST_", "LDS_", "LOCALMCP_", "SAFE_DEV_", "CLAUDE_", "UAT_", "HERDR_",
	} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// TempDir is t.TempDir with symlinks resolved, as they are in a session's root.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Need returns the path of a program on PATH. Without it the test is skipped,
// or fails if the variable CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", program)
	}
	if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}

// WriteFiles writes files, by their paths from dir, with the folders they
// need. A file that begins with #! is made executable.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
}

// ReadFile returns the content of the file at the joined path.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Git runs git in dir, and returns its standard output without the last newline.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), Need(t, "git"), args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, stderr.String())
	}
	return strings.TrimSuffix(string(out), "\n")
}

// InitRepo makes dir a git repository, with files as the first commit on main.
func InitRepo(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	WriteFiles(t, dir, files)
	Git(t, dir, "init", "-q", "-b", "main")
	Git(t, dir, "add", "-A")
	Git(t, dir, "commit", "-q", "--allow-empty", "-m", "First commit")
}

// Eventually waits until done returns true, and ends the test if that takes
// over 30 seconds. what completes "waiting for".
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
