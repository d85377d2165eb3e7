package confine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// versionCommands print the versions of the toolchains that version managers are used for.
var versionCommands = []string{
	"node --version", "python3 --version", "go version", "rustc --version", "java -version", "ruby --version",
}

// compareVersions checks that the toolchains which lie in hidden folders are the same inside. A version manager that
// misses a file can fall back on the system's program without a word. Both sides run outside the project, whose
// files could choose a program.
func (iso *Isolation) compareVersions(ctx context.Context, s *sdk.Session, t trial) []sdk.Check {
	if iso.Name == "container" {
		return nil // the image has programs of its own
	}
	projects := withCheckouts([]string{s.Root, s.LaunchRoot})
	inProject := func(path string) bool {
		return slices.ContainsFunc(projects, func(top string) bool { return top != "" && roots.Within(top, path) })
	}
	hiddenDirs := append(sharedDirs(), home.CurrentUser("").Home)
	var script strings.Builder
	for _, command := range versionCommands {
		name := strings.Fields(command)[0]
		path, err := exec.LookPath(name)
		isHidden := slices.ContainsFunc(hiddenDirs, func(dir string) bool {
			return dir != "" && (roots.Within(dir, path) || roots.Within(dir, roots.Real(path)))
		})
		if err == nil && isHidden && !inProject(path) && !inProject(roots.Real(path)) {
			fmt.Fprintf(&script, "echo \"%s: $(%s 2>&1 | grep -v '^Picked up' | head -n 1)\"\n", name, command)
		}
	}
	if script.Len() == 0 {
		return nil
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script.String())
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || inProject(roots.Real(dir))
	})
	cmd.Dir, cmd.Env = t.project(), append(os.Environ(), "PATH="+strings.Join(dirs, ":"))
	outside, _ := cmd.Output() // a program that fails has its message compared
	inside, _ := t.run(ctx, iso, s, "/bin/sh", "-c", script.String())
	return []sdk.Check{judgeVersions(string(outside), inside)}
}

// judgeVersions compares lines of the form "NAME: VERSION".
func judgeVersions(outside, inside string) sdk.Check {
	var differences, same []string
	for line := range strings.Lines(outside) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), ": ")
		_, rest, _ := strings.Cut("\n"+inside, "\n"+name+": ")
		if confined, _, _ := strings.Cut(rest, "\n"); strings.TrimSpace(confined) != version {
			differences = append(differences, fmt.Sprintf("%s is %q for you, and %q when confined", name, version, confined))
		} else {
			same = append(same, name)
		}
	}
	if differences != nil {
		return sdk.Check{Name: "toolchains", Status: sdk.StatusWarn, Evidence: strings.Join(differences, "; ") +
			". List the folder that it needs in read, under [isolation]"}
	}
	return sdk.Check{
		Name: "toolchains", Status: sdk.StatusOK, Evidence: "the same inside and outside: " + strings.Join(same, ", "),
	}
}
