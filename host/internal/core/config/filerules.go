package config

import (
	"encoding/json"
	"fmt"

	"github.com/lds/lds/sdk/glob"
)

// addFileRules returns the config that plugins get, with the globs of --hide and --protect added to the lists of
// those names in its [files] table.
func addFileRules(config []byte, flags Flags) ([]byte, error) {
	if len(flags.Hide)+len(flags.Protect) == 0 {
		return config, nil
	}
	var tables map[string]json.RawMessage
	files := map[string][]string{}
	if err := json.Unmarshal(config, &tables); err != nil {
		return nil, err
	}
	if table := tables["files"]; table != nil && json.Unmarshal(table, &files) != nil {
		return config, nil // the plugins that read the table report the fault, with its line
	}
	for name, globs := range map[string][]string{"hide": flags.Hide, "protect": flags.Protect} {
		for _, written := range override(nil, globs) {
			if err := glob.Check(written); err != nil {
				return nil, fmt.Errorf("--%s: %w", name, err)
			}
			files[name] = append(files[name], written)
		}
	}
	tables["files"], _ = json.Marshal(files) // lists of strings can be encoded
	return json.Marshal(tables)
}
