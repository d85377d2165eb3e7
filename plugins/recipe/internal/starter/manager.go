package starter

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A manager is the package manager of a JavaScript project. Each field is the start of a command.
type manager struct {
	setup string
	// run takes a script's name, and exec a program of the project's.
	run, exec string
	// separator goes between a script's name and its arguments.
	separator string
}

var pinnedManager = regexp.MustCompile(`"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+)`)

// manager goes by package.json, and then by the lock file.
func (f folder) manager() manager {
	var name, version string
	if pin := pinnedManager.FindStringSubmatch(f.read("package.json")); pin != nil {
		name, version = pin[1], pin[2]
	}
	lock := ""
	for _, known := range [][2]string{
		{"yarn", "yarn.lock"}, {"pnpm", "pnpm-lock.yaml"}, {"bun", "bun.lock"}, {"bun", "bun.lockb"},
		{"npm", "package-lock.json"}, {"npm", "npm-shrinkwrap.json"},
	} {
		if f.has(known[1]) && cmp.Or(name, known[0]) == known[0] {
			name, lock = known[0], known[1]
		}
	}
	// Without a lock file, none must be made: it would be a change in each new worktree.
	install := func(locked, unlocked string) string {
		if lock == "" {
			return unlocked
		}
		return locked
	}
	switch name {
	case "yarn":
		setup := install("yarn install --frozen-lockfile", "yarn install --no-lockfile")
		if f.has(".yarnrc.yml") || majorOf(version) > 1 {
			setup = "yarn install --immutable"
		}
		return manager{setup, "yarn run", "yarn run", ""}
	case "pnpm":
		pnpm := f.pnpm(version)
		setup := pnpm + install(" install --frozen-lockfile", " install --no-lockfile") + " --prefer-offline"
		return manager{setup, pnpm + " run", pnpm + " exec", ""}
	case "bun":
		return manager{install("bun install --frozen-lockfile", "bun install --no-save"), "bun run", "bun run", ""}
	}
	setup := install("npm ci", "npm install --no-package-lock") + " --prefer-offline --no-audit --no-fund"
	return manager{setup, "npm run", "npm exec --no --", " --"}
}

var pnpmLockFormat = regexp.MustCompile(`(?m)^lockfileVersion: '?(\d+)`)

// pnpm returns the command for a pnpm that can read the lock file. pinned is the version in package.json, if any.
func (f folder) pnpm(pinned string) string {
	// Versions 7 and 8 each have a format of their own, and later ones share a third.
	generation := func(version string) int { return min(majorOf(version), 9) }
	wanted := pinned
	if format := pnpmLockFormat.FindStringSubmatch(f.read("pnpm-lock.yaml")); format != nil {
		writer := cmp.Or(map[string]string{"5": "7", "6": "8"}[format[1]], "9")
		if generation(writer) != generation(pinned) {
			wanted = writer
		}
	}
	installed, followsPin := installedPnpm()
	if followsPin && pinned != "" {
		installed = pinned
	}
	if wanted == "" || generation(installed) == generation(wanted) {
		return "pnpm"
	}
	return "npm exec --yes --prefer-offline -- pnpm@" + wanted
}

// installedPnpm returns the version of the user's pnpm, if there is one, and whether it gives way to the one that a
// project names. Corepack does, and so does pnpm itself from version 10.
func installedPnpm() (version string, followsPin bool) {
	path, err := exec.LookPath("pnpm")
	if err != nil {
		return "", false
	}
	if target, _ := filepath.EvalSymlinks(path); strings.Contains(target, "corepack") {
		return "9", true // or later. To ask could start a download.
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Dir = "/" // where no project's settings run code
	printed, _ := cmd.Output()
	version = strings.TrimSpace(string(printed))
	return version, majorOf(version) >= 10
}

// majorOf returns the first number of a version, or 0.
func majorOf(version string) int {
	first, _, _ := strings.Cut(version, ".")
	major, _ := strconv.Atoi(first)
	return major
}
