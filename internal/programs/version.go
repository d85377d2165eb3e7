// Package programs finds the versions of the outside programs that lds runs.
package programs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Version is a list of numbers, such as 2.39.5.
type Version []int

var dottedNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// ParseVersion returns the first dotted number in text, or nil if it has none.
func ParseVersion(text string) (version Version) {
	for part := range strings.SplitSeq(dottedNumber.FindString(text), ".") {
		if number, err := strconv.Atoi(part); err == nil {
			version = append(version, number)
		}
	}
	return version
}

// AtLeast reports whether v is the version written as minimum, or a later one.
func (v Version) AtLeast(minimum string) bool {
	wanted := ParseVersion(minimum)
	padded := append(slices.Clone(v), make(Version, len(wanted))...)
	return slices.Compare(padded[:len(wanted)], wanted) >= 0
}

func (v Version) String() string {
	parts := make([]string, len(v))
	for i, number := range v {
		parts[i] = strconv.Itoa(number)
	}
	return strings.Join(parts, ".")
}

// An installation identifies a program's file, so that an upgrade is noticed.
type installation struct {
	path           string
	size, modified int64
}

// versions maps an installation to its Version.
var versions sync.Map

// VersionOf returns what `name --version` prints. It asks each installed file once.
func VersionOf(ctx context.Context, name string) (Version, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	key := installation{path, info.Size(), info.ModTime().UnixNano()}
	if known, ok := versions.Load(key); ok {
		return known.(Version), nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", name, err)
	}
	version := ParseVersion(string(printed))
	if version == nil {
		return nil, fmt.Errorf("%s --version printed no version number", name)
	}
	versions.Store(key, version)
	return version, nil
}

// TooOld returns a sentence if the program is installed and is older than
// minimum. Otherwise it returns "".
func TooOld(ctx context.Context, name, minimum string) string {
	if minimum == "" {
		return ""
	}
	version, err := VersionOf(ctx, name)
	if err != nil || version.AtLeast(minimum) {
		return ""
	}
	return fmt.Sprintf("%s %s is installed, and %s or later is needed; upgrade it", name, version, minimum)
}
