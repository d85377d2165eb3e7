package delegate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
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

// A config maps each key of git's config to its last value.
type config map[string]string

// A cachedConfig is good while its files are as they were.
type cachedConfig struct {
	values config
	files  []string
	stamps []stamp.Stamp
}

// configs spares each git command a second one that reads the config.
var configs struct {
	sync.Mutex
	byCheckout map[string]cachedConfig
}

// readConfig returns git's config, as it applies in a checkout.
func readConfig(ctx context.Context, s *sdk.Session, checkout roots.Checkout) (config, error) {
	key := cacheKey(checkout)
	configs.Lock()
	cached, ok := configs.byCheckout[key]
	configs.Unlock()
	if ok && slices.Equal(stampsOf(cached.files), cached.stamps) {
		return cached.values, nil
	}

	began := time.Now()
	cmd := proc.Git(checkout.Path, "config", "--list", "--show-origin", "-z")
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
	cached = parseConfig(result.Stdout, checkout)
	cached.stamps = stampsOf(cached.files)
	if !slices.ContainsFunc(cached.stamps, func(s stamp.Stamp) bool { return s.ChangedSince(began) }) {
		configs.Lock()
		defer configs.Unlock()
		if len(configs.byCheckout) >= mostCached || configs.byCheckout == nil {
			configs.byCheckout = map[string]cachedConfig{}
		}
		configs.byCheckout[key] = cached
	}
	return cached.values, nil
}

// cacheKey names a checkout, and the variables that choose git's config.
func cacheKey(checkout roots.Checkout) string {
	key := checkout.Path + "\x00" + checkout.GitDir
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "GIT_CONFIG") || strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "XDG_") {
			key += "\x00" + entry
		}
	}
	return key
}

func parseConfig(listing string, checkout roots.Checkout) cachedConfig {
	home, _ := os.UserHomeDir()
	parsed := cachedConfig{values: config{}, files: []string{
		filepath.Join(checkout.CommonDir, "config"), filepath.Join(checkout.GitDir, "config.worktree"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")), "/etc/gitconfig",
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
	}}
	seen := map[string]bool{}
	watch := func(path string) {
		if !seen[path] {
			seen[path], parsed.files = true, append(parsed.files, path)
		}
	}
	for fields := strings.Split(listing, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		parsed.values[key] = value
		origin, isFile := strings.CutPrefix(fields[0], "file:")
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
	return parsed
}

func stampsOf(files []string) []stamp.Stamp {
	stamps := make([]stamp.Stamp, len(files))
	for i, file := range files {
		stamps[i] = stamp.Of(file)
	}
	return stamps
}

// sections returns the value of each key SECTION.NAME.variable, by its NAME.
func (c config) sections(section, variable string) map[string]string {
	values := map[string]string{}
	for key, value := range c {
		if rest, ok := strings.CutPrefix(key, section+"."); ok && value != "" {
			if name, ok := strings.CutSuffix(rest, "."+variable); ok {
				values[name] = value
			}
		}
	}
	return values
}
