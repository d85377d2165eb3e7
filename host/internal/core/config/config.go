// Package config gathers what the operator decided: flags beat the
// environment, which beats config.toml.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/isolation/confine"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/schema"
)

// Options are the host's own top-level keys of config.toml.
type Options struct {
	Mode            string         `json:"mode" default:"strict" enum:"strict,yolo"`
	AllowedCommands []string       `json:"allowed_commands,omitempty"`
	AllowedRoots    []string       `json:"allowed_roots,omitempty" pattern:"^(/|~$|~/)"`
	TimeoutSecs     int            `json:"timeout_secs" default:"60" min:"1" max:"86400"`
	MaxOutput       int            `json:"max_output" default:"102400" min:"256" max:"16777216"`
	Confine         confine.Config `json:"isolation,omitzero"`
	Policy
}

// Flags are the command line's settings. A zero value is one not given.
type Flags struct {
	Root string
	// PinRoot allows no root but the first, which defaults to the working directory.
	PinRoot bool
	Mode    string
	Allow   []string
	// Isolate turns isolation on, whatever the file says.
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
	// Isolation is nil when it is off.
	Isolation *confine.Isolation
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
		return nil, fmt.Errorf("the mode (--mode or LOCALMCP_MODE) must be strict or yolo, not %q", mode)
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
	if err := confine.CheckHosts(override(nil, flags.Hosts)); err != nil {
		return nil, fmt.Errorf("--hosts: %w", err)
	}
	c.Confine.Hosts = override(c.Confine.Hosts, flags.Hosts)
	if err := confine.CheckHosts(c.Confine.Hosts); err != nil {
		return nil, errors.New(file.At([]string{"isolation", "hosts"}, "isolation.hosts: "+err.Error()))
	}
	c.Isolation = confine.Choose(c.Confine, flags.Isolate)
	if c.Isolation == nil && flags.Hosts != nil {
		c.Warnings = append(c.Warnings, "--hosts has no effect, as isolation is off; add --isolate")
	}
	if c.Isolation != nil {
		c.Settings.IsolationNote = c.Isolation.Fault
		c.Settings.Isolation, c.Settings.GuardsGit = c.Isolation.Name, c.Isolation.GuardsGit()
	}
	return c, nil
}

func (c *Config) decodeOptions() error {
	described, err := schema.For[Options]()
	if err != nil {
		return err
	}
	for _, p := range described.Properties {
		c.ownKeys = append(c.ownKeys, p.Name)
	}
	clean, violations := described.CheckWritten(c.File.JSON)
	var faults []error
	for _, v := range violations {
		switch {
		case !v.Unknown:
			faults = append(faults, errors.New(c.File.At(v.Path, v.String())))
		case len(v.Path) > 1:
			c.Warnings = append(c.Warnings, c.File.At(v.Path, v.String()))
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	return json.Unmarshal(clean, &c.Options)
}

// UnknownKeys returns a warning for each top-level key of the file that is
// neither the host's nor among tables.
func (c *Config) UnknownKeys(tables []string) []string {
	known := slices.Concat(c.ownKeys, tables)
	var warnings []string
	for _, key := range slices.Sorted(slices.Values(c.File.Keys)) {
		if !slices.Contains(known, key) {
			message := fmt.Sprintf("neither lds nor a loaded plugin reads the key %q", key)
			if similar := schema.Similar(key, known); similar != "" {
				message += fmt.Sprintf(" (the nearest is %s)", similar)
			}
			warnings = append(warnings, c.File.At([]string{key}, message))
		}
	}
	return warnings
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
