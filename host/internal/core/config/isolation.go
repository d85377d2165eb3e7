package config

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lds/lds/sdk"
)

// IsolationTable is the table of the plugin that confines. The host reads from
// it only whether confinement is on, and puts the flags' hosts in it.
const IsolationTable = "isolation"

// applyIsolation sets the way of running: whether code is confined, and whether any command may run.
func (c *Config) applyIsolation(flags Flags) error {
	var tables, table map[string]json.RawMessage
	var backend string
	// The plugin that confines reports a value of the wrong type.
	_ = json.Unmarshal(c.File.JSON, &tables)
	_ = json.Unmarshal(tables[IsolationTable], &table)
	_ = json.Unmarshal(table["backend"], &backend)
	_ = json.Unmarshal(table["hosts"], &c.Hosts)
	backend = strings.ToLower(strings.TrimSpace(backend))

	yolo := c.Mode == string(sdk.Yolo)
	chosen := backend != "" && backend != "off"
	switch {
	case chosen:
		c.Settings.Isolation = backend
	case flags.Isolate || backend == "" && !yolo:
		c.Settings.Isolation = "auto"
	}
	c.Settings.GuardsGit = c.Settings.GetIsolation() != ""
	c.Settings.AnyCommand = yolo || chosen || flags.Isolate

	if flags.Hosts == nil {
		return nil
	}
	if c.Settings.GetIsolation() == "" {
		c.Warnings = append(c.Warnings, "--hosts has no effect, as confinement is off; add --isolate")
	}
	if table == nil {
		table = map[string]json.RawMessage{}
	}
	c.Hosts = override(nil, flags.Hosts)
	var errs [3]error
	table["hosts"], errs[0] = sdk.Marshal(c.Hosts)
	tables[IsolationTable], errs[1] = json.Marshal(table)
	c.Settings.ConfigJson, errs[2] = json.Marshal(tables)
	return cmp.Or(errs[:]...)
}
