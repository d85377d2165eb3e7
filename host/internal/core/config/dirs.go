package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk/roots"
)

// Dirs are the places where lds keeps things. They may not exist yet.
type Dirs struct {
	Config, State, Cache string
	// Plugins is where `lds plugin install` puts them.
	Plugins string
	// PluginPath holds the folders of LDS_PLUGIN_PATH.
	PluginPath []string
	// Host is the running binary.
	Host string
}

// FindDirs works out the Dirs from the environment.
func FindDirs() (Dirs, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Dirs{}, fmt.Errorf("lds keeps its config and state in the home folder: %w", err)
	}
	host, err := os.Executable()
	if err != nil {
		return Dirs{}, err
	}
	under := func(variable, fallback string) string {
		base := os.Getenv(variable)
		if !filepath.IsAbs(base) {
			base = filepath.Join(home, fallback)
		}
		return roots.Real(filepath.Join(base, "lds"))
	}
	d := Dirs{
		Config:  under("XDG_CONFIG_HOME", ".config"),
		State:   under("XDG_STATE_HOME", ".local/state"),
		Cache:   under("XDG_CACHE_HOME", ".cache"),
		Plugins: roots.Real(filepath.Join(under("XDG_DATA_HOME", ".local/share"), "plugins")),
		Host:    roots.Real(host),
	}
	for _, dir := range filepath.SplitList(os.Getenv("LDS_PLUGIN_PATH")) {
		if dir != "" {
			d.PluginPath = append(d.PluginPath, roots.Real(roots.Abs("", dir)))
		}
	}
	return d, nil
}

// File returns the path of config.toml.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// Search returns the folders that may hold plugins, in order.
func (d Dirs) Search() []string {
	return append(append([]string{}, d.PluginPath...), d.Plugins, filepath.Dir(d.Host))
}

// Reserved returns the paths that no tool may write. config.toml is named by
// itself too, since it is often a link into a repository of dotfiles.
func (d Dirs) Reserved() []string {
	return append([]string{d.Config, roots.Real(d.File()), d.State, d.Cache, d.Plugins}, d.PluginPath...)
}
