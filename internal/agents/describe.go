package agents

import (
	"fmt"
	"strings"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/sdk/requests"
)

// Describe returns the lines that show a request to a person: all that a yes would
// grant, and the agent's reason marked as its own. They hold no control character.
func Describe(f requests.Filed) []string {
	lines := []string{terminal.Line(fmt.Sprintf("%s wants to %s", f.Agent, f.Text))}
	// Each line of a command is marked, so that none can pass for one of ours.
	label := terminal.Line(f.Kind) + ": "
	for line := range strings.SplitSeq(f.Subject, "\n") {
		lines = append(lines, label+terminal.Line(line))
		label = strings.Repeat(" ", len(label)-2) + "| "
	}
	if f.Dir != "" {
		lines = append(lines, "in: "+terminal.Line(f.Dir))
	}
	if f.Reason != "" {
		lines = append(lines, "the agent says: "+terminal.Line(f.Reason))
	}
	return lines
}
