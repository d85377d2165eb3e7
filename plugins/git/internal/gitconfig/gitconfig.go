// Package gitconfig reads git's config as it applies in a checkout, and keeps it until one of its files changes.
package gitconfig

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

const (
	maxConfig = 16 << 20
	// mostCached bounds the cache, since checkouts come and go.
	mostCached = 256
)

// A Config is what git's config files say. It must not be changed.
type Config struct {
	// Settings are in the order that git reads them.
	Settings []Setting
	// Files are those that it rests on, present or not.
	Files []string

	last   map[string]string
	stamps []stamp.Stamp
}

// A Setting is one line of a config file. The section and the variable of its Key are in lower case.
type Setting struct {
	// Scope is git's word for where it is set, such as "global" or "local".
	Scope, Key, Value string
}

// cache spares each git command a second one that reads the config.
var cache struct {
	sync.Mutex
	byCheckout map[string]*Config
}

// Read returns the Config of a checkout.
func Read(ctx context.Context, s *sdk.Session, checkout roots.Checkout) (*Config, error) {
	key := cacheKey(checkout)
	cache.Lock()
	c := cache.byCheckout[key]
	cache.Unlock()
	if c != nil && slices.Equal(stampsOf(c.Files), c.stamps) {
		return c, nil
	}

	began := time.Now()
	cmd := proc.Git(checkout.Path, "config", "--list", "--show-scope", "--show-origin", "-z")
	if checkout.GitDir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+checkout.GitDir)
	}
	cmd.MaxOutput, cmd.Unconfined = maxConfig, true
	result, err := proc.Run(ctx, s, cmd)
	if err != nil {
		return nil, err
	}
	if result.ExitCode != 0 || result.Truncated {
		return nil, sdk.Errorf("git_failed", "git's config cannot be read: %s", strings.TrimSpace(result.Stderr))
	}
	c = parse(result.Stdout, checkout)
	c.stamps = stampsOf(c.Files)
	if !slices.ContainsFunc(c.stamps, func(s stamp.Stamp) bool { return s.ChangedSince(began) }) {
		cache.Lock()
		defer cache.Unlock()
		if len(cache.byCheckout) >= mostCached || cache.byCheckout == nil {
			cache.byCheckout = map[string]*Config{}
		}
		cache.byCheckout[key] = c
	}
	return c, nil
}

// cacheKey names a checkout, and the variables that choose git's config.
func cacheKey(checkout roots.Checkout) string {
	parts := []string{checkout.Path, checkout.GitDir}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "GIT_CONFIG") || strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "XDG_") {
			parts = append(parts, entry)
		}
	}
	return strings.Join(parts, "\x00")
}

func parse(listing string, checkout roots.Checkout) *Config {
	home, _ := os.UserHomeDir()
	c := &Config{last: map[string]string{}, Files: []string{
		filepath.Join(checkout.CommonDir, "config"), filepath.Join(checkout.GitDir, "config.worktree"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")), "/etc/gitconfig",
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
	}}
	watch := func(path string) {
		if !slices.Contains(c.Files, path) {
			c.Files = append(c.Files, path)
		}
	}
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		key, value := SplitEntry(fields[2])
		c.Settings, c.last[key] = append(c.Settings, Setting{Scope: fields[0], Key: key, Value: value}), value
		origin, isFile := strings.CutPrefix(fields[1], "file:")
		if origin = roots.Abs(checkout.Path, origin); isFile {
			watch(origin)
		}
		if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			watch(roots.Abs(filepath.Dir(origin), value))
		}
		if strings.HasPrefix(key, "includeif.onbranch:") {
			watch(filepath.Join(checkout.GitDir, "HEAD"))
		}
	}
	return c
}

// SplitEntry takes apart one entry of `git config --list -z`.
func SplitEntry(entry string) (key, value string) {
	key, value, hasValue := strings.Cut(entry, "\n")
	if !hasValue {
		return key, "true"
	}
	return key, value
}

func stampsOf(files []string) []stamp.Stamp {
	stamps := make([]stamp.Stamp, len(files))
	for i, file := range files {
		stamps[i] = stamp.Of(file)
	}
	return stamps
}

// Get returns the last value of a key, or "".
func (c *Config) Get(key string) string { return c.last[key] }

// IsOn reports whether a key is set to what git takes for true.
func (c *Config) IsOn(key string) bool {
	value := strings.ToLower(c.last[key])
	number, _ := strconv.Atoi(value)
	return number != 0 || value == "true" || value == "yes" || value == "on"
}

// HooksDir returns the folder in which git looks for the hooks of a checkout.
func (c *Config) HooksDir(checkout roots.Checkout) string {
	if path, ok := c.last["core.hookspath"]; ok {
		return roots.Abs(checkout.Path, path)
	}
	return filepath.Join(checkout.CommonDir, "hooks")
}

// Sections returns the value of each key SECTION.NAME.variable, by its NAME.
func (c *Config) Sections(section, variable string) map[string]string {
	values := map[string]string{}
	for key, value := range c.last {
		if rest, ok := strings.CutPrefix(key, section+"."); ok && value != "" {
			if name, ok := strings.CutSuffix(rest, "."+variable); ok {
				values[name] = value
			}
		}
	}
	return values
}
