package confine

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/protocol"
)

// deferVariables returns env with the variables that only the confined program may get,
// under names that mean nothing until [become]. LD_PRELOAD, for one, must not reach nsenter.
func deferVariables(env, deferred []string) []string {
	env = slices.Clone(env)
	for _, entry := range deferred {
		env = append(env, protocol.SetPrefix+entry)
	}
	return env
}

// takeDeferredVariables removes the deferred variables from this process's environment, and returns them.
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

// become sets the deferred variables, and turns this process, which is confined
// by now, into the program. If that fails, it returns the exit status that a shell would.
func become(argv []string) int {
	for _, entry := range takeDeferredVariables() {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value)
	}
	program, err := exec.LookPath(argv[0])
	if err == nil {
		err = unix.Exec(program, argv, os.Environ())
	}
	fmt.Fprintf(os.Stderr, "lds: cannot run %s: %v\n", argv[0], err)
	return 127
}
