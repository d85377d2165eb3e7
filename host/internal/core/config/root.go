package config

import (
	"fmt"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// findRoot sets LaunchRoot, and adds a root that the operator named to AllowedRoots.
func (c *Config) findRoot(flags Flags) error {
	for i, root := range c.AllowedRoots {
		c.AllowedRoots[i] = roots.Real(roots.Abs("", root))
	}
	source, named := namedRoot(flags)
	if flags.PinRoot && named == "" {
		// Only what the operator names may be as wide as the home folder.
		here := roots.Real(roots.Abs("", "."))
		if _, err := roots.Resolve(&sdk.Session{LaunchRoot: here}, here); err != nil {
			return err
		}
		named = here
	}
	if flags.PinRoot {
		c.AllowedRoots = nil
	}
	if named != "" {
		c.LaunchRoot = roots.Real(roots.Abs("", named))
		if info, err := os.Stat(c.LaunchRoot); err != nil || !info.IsDir() {
			return fmt.Errorf("session root does not exist: %s (from %s)", c.LaunchRoot, source)
		}
		c.AllowedRoots = append(c.AllowedRoots, c.LaunchRoot)
		return nil
	}

	for _, found := range []string{clientProject(), nearestProject()} {
		if found == "" {
			continue
		}
		root, err := roots.Resolve(&sdk.Session{LaunchRoot: found, AllowedRoots: c.AllowedRoots}, found)
		if err == nil {
			c.LaunchRoot = root
			break
		}
		c.Warnings = append(c.Warnings, err.Error())
	}
	return nil
}

// namedRoot returns the root that the operator has named, if any, and with what.
func namedRoot(flags Flags) (source, named string) {
	source, named = "--root", flags.Root
	for _, variable := range []string{"LDS_ROOT", "LOCALMCP_ROOT", "SAFE_DEV_REPO_ROOT"} {
		if named == "" {
			source, named = variable, os.Getenv(variable)
		}
	}
	return source, named
}

// ProjectHere returns the root that the operator has named, or else the nearest project. It is "" if there is neither.
func ProjectHere(flags Flags) (string, error) {
	source, named := namedRoot(flags)
	if named == "" {
		return nearestProject(), nil
	}
	root := roots.Real(roots.Abs("", named))
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder (from %s)", root, source)
	}
	return root, nil
}

// clientProject returns the folder that Claude Code says it was opened in.
func clientProject() string {
	dir := os.Getenv("CLAUDE_PROJECT_DIR")
	if dir == "" {
		return ""
	}
	dir = roots.Real(roots.Abs("", dir))
	if _, inProject := roots.FindProject(dir); roots.InHomeDotFolder(dir) && !inProject {
		return ""
	}
	return dir
}

func nearestProject() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	project, _ := roots.FindProject(roots.Real(dir))
	return project
}
