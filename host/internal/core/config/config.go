// Package config gathers what the operator decided: flags beat the
// environment, which beats config.toml.
//
// The file may have 1 MiB.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/schema"
)

// Options are the host's own top-level keys of config.toml.
type Options struct {
	Mode            string   `json:"mode" default:"strict" enum:"strict,yolo"`
	AllowedCommands []string `json:"allowed_commands,omitempty"`
	AllowedRoots    []string `json:"allowed_roots,omitempty" pattern:"^(/|~$|~/)"`
	TimeoutSecs     int      `json:"timeout_secs" default:"60" min:"1" max:"86400"`
	MaxOutput       int      `json:"max_output" default:"102400" min:"256" max:"16777216"`
	Policy
}

// Flags are the command line's settings. A zero value is one not given.
type Flags struct {
	Root string
	// PinRoot allows no root but the first, which defaults to the working directory.
	PinRoot bool
	Mode    string
	Allow   []string
	// Isolate gives the agent a confined shell, whatever the file says.
	Isolate bool
	// Hosts replaces the hosts that confined code may reach.
	Hosts []string
	// Hide and Protect add globs to the lists of those names under [files].
	Hide, Protect []string
	// Attach gives the sockets of plugins that run under a debugger, by name.
	Attach map[string]string
	Policy
}

// A Config is the outcome of flags, environment and file. It does not change.
type Config struct {
	Options
	Dirs Dirs
	File *File
	// Attach is as in Flags.
	Attach map[string]string
	// LaunchRoot is where the first session starts, or "" for nowhere.
	LaunchRoot string
	// Warnings are about the root; those about keys need the plugins' manifests.
	Warnings []string
	// Hosts are those that the flags or the file let confined code reach.
	Hosts []string
	// Settings is the part that plugins get.
	Settings *pluginv1.Settings
	// Suspended, if set, is the error of every call. See [Config.AfterFailedEdit].
	Suspended error

	ownKeys []string
}

// Load reads config.toml and the environment.
func Load(dirs Dirs, flags Flags) (*Config, error) {
	file, err := readFile(dirs.File())
	if err != nil {
		return nil, err
	}
	c := &Config{Dirs: dirs, File: file, Attach: flags.Attach}
	if err := c.decodeOptions(); err != nil {
		return nil, err
	}

	mode := cmp.Or(flags.Mode, strings.TrimSpace(os.Getenv("LOCALMCP_MODE")), c.Mode)
	c.Mode = strings.ToLower(mode)
	if c.Mode != string(sdk.Strict) && c.Mode != string(sdk.Yolo) {
		return nil, fmt.Errorf("the mode must be strict or yolo, not %q", mode)
	}
	if list, ok := os.LookupEnv("LOCALMCP_ALLOWED_COMMANDS"); ok {
		c.AllowedCommands = strings.Split(list, ",")
	}
	c.AllowedCommands = override(c.AllowedCommands, flags.Allow)
	if err := errors.Join(c.applyFlags(flags.Policy), c.findRoot(flags)); err != nil {
		return nil, err
	}
	forPlugins, err := addFileRules(file.JSON, flags)
	if err != nil {
		return nil, err
	}
	c.Settings = &pluginv1.Settings{
		Mode:            c.Mode,
		Profile:         c.Profile,
		AllowedCommands: c.AllowedCommands,
		ConfigJson:      forPlugins,
		ConfigPath:      file.Path,
		StateDir:        dirs.State,
		CacheDir:        dirs.Cache,
		HostPath:        dirs.Host,
	}
	return c, c.applyIsolation(flags)
}

func (c *Config) decodeOptions() error {
	described, err := schema.For[Options]()
	if err != nil {
		return err
	}
	c.ownKeys = []string{IsolationTable}
	for _, p := range described.Properties {
		c.ownKeys = append(c.ownKeys, p.Name)
	}
	clean, violations := described.CheckWritten(c.File.JSON)
	var faults []error
	for _, v := range violations {
		// An unknown key may be a plugin's table, which only the manifests tell.
		if !v.Unknown {
			faults = append(faults, errors.New(c.File.At(v.Path, v.String())))
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	return json.Unmarshal(clean, &c.Options)
}

// UnknownKeys returns an error for each top-level key of the file that is neither
// the host's nor among tables. Such a key may be a misspelled restriction. If some
// plugins have not said which tables they read, a table that resembles no known one passes.
func (c *Config) UnknownKeys(tables []string, someUnheard bool) (err error) {
	known := slices.Concat(c.ownKeys, tables)
	for _, key := range slices.Sorted(maps.Keys(c.File.IsTable)) {
		if slices.Contains(known, key) {
			continue
		}
		message := fmt.Sprintf("neither lds nor an installed plugin reads the key %q", key)
		switch similar := schema.Similar(key, known); {
		case similar != "":
			message += fmt.Sprintf(" (the nearest is %s)", similar)
		case c.File.IsTable[key] && someUnheard:
			continue
		default:
			message += "; remove it, or install the plugin that it is for"
		}
		err = errors.Join(err, errors.New(c.File.At([]string{key}, message)))
	}
	return err
}

// override returns given if it is not nil, and otherwise list, without blank
// items and surrounding spaces.
func override(list, given []string) []string {
	if given != nil {
		list = given
	}
	var clean []string
	for _, item := range list {
		item = strings.TrimSpace(item)
		if item != "" {
			clean = append(clean, item)
		}
	}
	return clean
}
