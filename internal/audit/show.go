package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// InProject reports whether the call was made in a project. Every call is in "".
func (r Record) InProject(project string) bool {
	// A record from an earlier release has no project.
	return project == "" || r.Project == project || r.Project == "" && roots.Within(project, r.Root)
}

// Outcome returns how the call went, or how its run did: "ok", an error code, or words such as "exit code 2".
func (r Record) Outcome() string {
	switch {
	case r.Run == nil && r.Status == "ok" && len(r.Requests) > 0:
		return "asked"
	case r.Run == nil:
		return r.Status
	case r.Status == StatusRunEnded:
		return "ended, " + r.Run.Status
	case r.Status == "ok":
		return r.Run.Status
	}
	return r.Status
}

// Failed reports whether the call failed, or its program did.
func (r Record) Failed() bool {
	if r.Status != "ok" && r.Status != StatusRunEnded && r.Status != statusUnfinished {
		return true
	}
	return r.Run != nil && r.Run.Status != "running" && *cmp.Or(r.Run.ExitCode, new(1)) != 0
}

// Subject returns the call's arguments for a person: a command as it was typed, and then the rest as JSON.
func (r Record) Subject() string {
	var arguments map[string]json.RawMessage
	var command string
	if json.Unmarshal(r.Input, &arguments) != nil || json.Unmarshal(arguments["command"], &command) != nil {
		return string(r.Input)
	}
	delete(arguments, "command")
	if len(arguments) == 0 {
		return "$ " + command
	}
	var rest bytes.Buffer
	encoder := json.NewEncoder(&rest)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(arguments)
	return "$ " + command + "  " + strings.TrimSpace(rest.String())
}

// WithRunning returns ended, and then those of running that are not among them.
func WithRunning(ended, running []Record) []Record {
	all := ended[:len(ended):len(ended)]
next:
	for _, call := range running {
		for _, other := range slices.Backward(ended) {
			if other.Time.Equal(call.Time) && other.Owner == call.Owner {
				continue next
			}
		}
		all = append(all, call)
	}
	return all
}
