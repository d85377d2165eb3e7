package config

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lds/lds/sdk"
)

// maxSyntaxErrors bounds the search for what can be read of a broken file.
const maxSyntaxErrors = 50

// settingName finds the key that a line of TOML sets, or the table that it opens.
var settingName = regexp.MustCompile(`^\s*\[*\s*([\w-]+)`)

// narrowingKeys can take access away from an agent. All keys that only a plugin
// knows are taken to do so too, when their line can be read.
var narrowingKeys = strings.Fields(`read_only profile plugins tools exclude_tools allowed_commands allowed_roots
	isolation backend hosts files hide protect`)

// AfterFailedEdit returns the config to serve when the file has been edited, and
// cannot be used for the given fault. That is c, unless the edit may be meant to
// take access away. Then an edit to read_only is obeyed, and after any other no
// tool runs until the file is fixed.
func (c *Config) AfterFailedEdit(fault error) *Config {
	next := *c
	next.Suspended = nil
	text, _ := os.ReadFile(c.File.Path)
	before, _ := readableSettings(c.File.text)
	after, unreadable := readableSettings(string(text[:min(len(text), maxFileSize)]))
	changed := slices.DeleteFunc(unreadable, func(key string) bool { return !slices.Contains(narrowingKeys, key) })
	for key, value := range after {
		harmless := key == "timeout_secs" || key == "max_output" || key == "mode" && value != string(sdk.Strict)
		if !harmless && !reflect.DeepEqual(value, before[key]) {
			changed = append(changed, key)
		}
	}
	for _, key := range changed {
		if key == "read_only" {
			next.ReadOnly = next.ReadOnly || after[key] != false
			continue
		}
		next.Suspended = sdk.Errorf(sdk.CodeInvalidConfig,
			"no tool runs until the user fixes the config, since its change to %s cannot be applied: %w", key, fault)
	}
	return &next
}

// readableSettings parses TOML without the lines that have syntax errors. It also
// returns the names that those lines begin with.
func readableSettings(text string) (settings map[string]any, unreadable []string) {
	lines := strings.Split(text, "\n")
	for range maxSyntaxErrors {
		settings = nil
		_, err := toml.Decode(strings.Join(lines, "\n"), &settings)
		syntax, ok := errors.AsType[toml.ParseError](err)
		if !ok {
			break
		}
		// An error at the end of a line can be reported for the next one.
		i := min(max(syntax.Position.Line, 1), len(lines)) - 1
		for i > 0 && strings.TrimSpace(lines[i]) == "" {
			i--
		}
		if name := settingName.FindStringSubmatch(lines[i]); name != nil {
			unreadable = append(unreadable, name[1])
		}
		lines[i] = ""
	}
	return settings, unreadable
}
