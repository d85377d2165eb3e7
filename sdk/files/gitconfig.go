package files

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// gitControls returns the absolute paths by which git, run in dir, decides
// what to run: its config files, all that they include under any condition,
// and its hooks.
func gitControls(ctx context.Context, s *sdk.Session, dir string) ([]string, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, nil
	}
	var configs, hookDirs []string
	source := []string{"config"}
	if checkout, ok := roots.FindCheckout(dir); ok {
		dir, source = checkout.Path, []string{"--git-dir", checkout.GitDir, "config"}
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
	return slices.Concat(configs, hookPaths(hookDirs)), nil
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
		return nil, sdk.Errorf(
			sdk.CodeInvalidConfig,
			"git's config says which files strict mode protects, and it cannot be read; the user must fix it: %s",
			strings.TrimSpace(result.Stderr),
		)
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
