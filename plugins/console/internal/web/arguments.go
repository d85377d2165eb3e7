package web

import (
	"encoding/json"
	"maps"
	"slices"
)

// An argument is one of a call's, as the log has it.
type argument struct {
	Name, Value string
	// IsMain says that it tells what the call is about, and is shown without its name.
	IsMain bool
}

// argumentsOf returns a call's arguments, the main one first.
func argumentsOf(input json.RawMessage) (all []argument) {
	var members map[string]json.RawMessage
	if json.Unmarshal(input, &members) != nil {
		return []argument{{Value: string(input), IsMain: true}}
	}
	hasMain := false
	for _, name := range slices.Sorted(maps.Keys(members)) {
		a := argument{Name: name, Value: string(members[name])}
		_ = json.Unmarshal(members[name], &a.Value) // what is no string is shown as JSON
		if !hasMain && (name == "command" || name == "path") {
			a.IsMain, hasMain = true, true
			all = slices.Insert(all, 0, a)
		} else {
			all = append(all, a)
		}
	}
	return all
}
