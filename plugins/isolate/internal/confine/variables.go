package confine

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/internal/toolenv"
	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/sdk/protocol"
)

// takeDeferredVariables removes from this process's environment the variables that a plugin has set for the code,
// and returns them. Until then their names mean nothing: LD_PRELOAD, for one, must not act on the wrapper.
func takeDeferredVariables() (deferred []string) {
	for _, entry := range os.Environ() {
		if rest, ok := strings.CutPrefix(entry, protocol.SetPrefix); ok {
			name, _, _ := strings.Cut(entry, "=")
			_ = os.Unsetenv(name)
			deferred = append(deferred, rest)
		}
	}
	return deferred
}

// inherited returns the entries of this process's environment that locate
// toolchains, or that one of the granted patterns lets through.
func inherited(granted []string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return (!toolenv.Passes(name) || home.Moves(name)) && !toolenv.Matches(granted, name)
	})
}

// environ returns the code's variables, each once: those of base, then lds's own, then the plugin's.
func (p *plan) environ(base []string) (env []string) {
	values := map[string]string{}
	for _, entry := range slices.Concat(base, p.set, p.asked) {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	if path, ok := values["PATH"]; ok && p.home != nil {
		values["PATH"] = p.home.SearchPath(path, p.top)
	}
	// A container keeps its image's PATH.
	if path, ok := values["PATH"]; ok && len(p.firstOnPath) > 0 {
		values["PATH"] = strings.Join(p.firstOnPath, ":") + ":" + path
	}
	if len(p.javaOptions) > 0 {
		for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS"} {
			values[name] = strings.TrimSpace(strings.Join(p.javaOptions, " ") + " " + values[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}
