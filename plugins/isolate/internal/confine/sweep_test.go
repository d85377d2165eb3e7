package confine

import (
	"fmt"
	"testing"

	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk/sdktest"
)

func TestOnlyWhatAppearsInANewCheckoutGoesUnreported(t *testing.T) {
	findings := []survey.Finding{{Path: "new/.envrc", Event: survey.Changed}}
	for _, path := range []string{".git", ".envrc", "new/.git", "new/a/.envrc", "newer/.envrc", ".claude/hooks/a.git"} {
		findings = append(findings, survey.Finding{Path: path, Event: survey.Appeared})
	}
	sdktest.Equal(t, fmt.Sprint(withoutNewRepositories(findings)),
		"[{new/.envrc changed} {.envrc appeared} {newer/.envrc appeared} {.claude/hooks/a.git appeared}]")
}
