package overview

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk/claims"
)

// Fingerprint returns a text that changes when a call or a run begins or ends, when an agent
// comes, or when one of those connected goes, is stopped or has messages. It reads no file.
func (p Project) Fingerprint(connected []string) string {
	var all strings.Builder
	paths := slices.Concat(audit.Open(p.StateDir).Paths(), runs.Paths(p.StateDir), agents.Paths(p.StateDir, connected))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&all, info.ModTime().UnixNano(), info.Size())
		}
	}
	for _, name := range connected {
		fmt.Fprintln(&all, claims.Live(p.StateDir, name))
	}
	return all.String()
}
