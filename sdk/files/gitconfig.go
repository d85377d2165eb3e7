package files

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// gitControls returns the absolute paths by which git, run in dir, decides
// what to run: its config files, all that they include under any condition,
// and its hooks.
func gitControls(ctx context.Context, s *sdk.Session, dir string) ([]string, error) {
	checkout, inGit := roots.FindCheckout(dir)
	if inGit {
		dir = checkout.Path
	}
	key := gitConfigKey{dir, checkout, strings.Join(os.Environ(), "\x00")}
	found, _ := gitConfigs.LoadOrStore(key, &gitConfig{})
	known := found.(*gitConfig)
	// The files are read before git reads them, so a change in between shows next time.
	watched := slices.Concat(usualConfigFiles(checkout), known.files)
	contents := readAll(watched)
	if contents != known.contents || time.Since(known.asked) > gitConfigLifetime {
		now, err := askGit(ctx, s, dir, checkout)
		if err != nil {
			return nil, err
		}
		if slices.Equal(now.files, known.files) {
			now.contents, now.asked = contents, time.Now()
		}
		gitConfigs.Store(key, now)
		known = now
	}
	return slices.Concat(known.files, hookPaths(known.hookDirs)), nil
}

// A gitConfig is what git said of one checkout. Running git takes longer than the
// rest of a write, so the answer is kept while the files have the same contents.
type gitConfig struct {
	files, hookDirs []string
	contents        string
	asked           time.Time
}

type gitConfigKey struct {
	dir         string
	checkout    roots.Checkout
	environment string
}

var gitConfigs sync.Map

// gitConfigLifetime bounds how long a new config file in an unusual place goes unseen.
const gitConfigLifetime = time.Minute

// usualConfigFiles returns those that git would read if they existed.
func usualConfigFiles(checkout roots.Checkout) []string {
	paths := []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), roots.Abs("", "~/.gitconfig")),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), roots.Abs("", "~/.config")), "git", "config"),
	}
	if checkout.GitDir != "" {
		paths = append(paths, checkout.CommonDir+"/config", checkout.GitDir+"/config.worktree")
	}
	return paths
}

// readAll returns a text that changes when one of the files does.
func readAll(paths []string) string {
	var all strings.Builder
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			all.WriteString(path + "\x00" + string(content) + "\x00")
		}
	}
	return all.String()
}

func askGit(ctx context.Context, s *sdk.Session, dir string, checkout roots.Checkout) (*gitConfig, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return &gitConfig{}, nil
	}
	var configs, hookDirs []string
	source := []string{"config"}
	if checkout.GitDir != "" {
		source = []string{"--git-dir", checkout.GitDir, "config"}
		hookDirs = append(hookDirs, filepath.Join(checkout.CommonDir, "hooks"))
	}
	read := map[string]bool{}
	for sources := [][]string{source}; len(sources) > 0; sources = sources[1:] {
		settings, err := listConfig(ctx, s, dir, sources[0])
		if err != nil {
			return nil, err
		}
		for _, setting := range settings {
			if setting.file != "" && !read[roots.Real(setting.file)] {
				read[roots.Real(setting.file)], configs = true, append(configs, setting.file)
			}
		}
		for _, setting := range settings {
			switch {
			case setting.value == "":
			case setting.key == "core.hookspath":
				hookDirs = append(hookDirs, roots.Abs(dir, setting.value))
			case setting.key == "include.path",
				strings.HasPrefix(setting.key, "includeif.") && strings.HasSuffix(setting.key, ".path"):
				file := roots.Abs(filepath.Dir(setting.file), setting.value)
				configs = append(configs, file)
				// git has not read a file whose condition is false now.
				if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !read[roots.Real(file)] {
					read[roots.Real(file)], sources = true, append(sources, []string{"config", "--file", file})
				}
			}
		}
	}
	return &gitConfig{files: configs, hookDirs: hookDirs}, nil
}

// hookPaths returns the folders, and the hooks in them that are links.
func hookPaths(dirs []string) []string {
	paths := slices.Clone(dirs)
	for _, dir := range dirs {
		if husky, ok := strings.CutSuffix(dir, ".husky/_"); ok {
			paths = append(paths, husky+".husky") // its hooks run the scripts one folder up
		}
		for _, link := range list(roots.Real(dir)).links {
			paths = append(paths, filepath.Join(dir, link))
		}
	}
	return paths
}

type gitSetting struct{ file, key, value string }

func listConfig(ctx context.Context, s *sdk.Session, dir string, source []string) ([]gitSetting, error) {
	cmd := proc.Git(dir, slices.Concat(source, []string{"--list", "--show-origin", "--null"})...)
	cmd.MaxOutput, cmd.Unconfined = 16<<20, true
	result, err := proc.Run(ctx, s, cmd)
	if err != nil {
		return nil, err
	}
	if result.ExitCode != 0 || result.Truncated {
		const problem = "git's config says which files strict mode protects, and it cannot be read; the user must fix it: %s"
		return nil, sdk.Errorf(sdk.CodeInvalidConfig, problem, strings.TrimSpace(result.Stderr))
	}
	var settings []gitSetting
	for fields := strings.Split(result.Stdout, "\x00"); len(fields) >= 2; fields = fields[2:] {
		var setting gitSetting
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			setting.file = roots.Abs(dir, file)
		}
		setting.key, setting.value, _ = strings.Cut(fields[1], "\n")
		settings = append(settings, setting)
	}
	return settings, nil
}
