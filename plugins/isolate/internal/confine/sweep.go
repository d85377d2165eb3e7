package confine

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk/roots"
)

// maxFindings bounds the report of one sweep.
const maxFindings = 20

// A sweeper looks the workspace over when a run has ended.
type sweeper func() ([]survey.Finding, error)

// sweepRemarks sweeps, and returns what the agent should know.
func (w *wrapper) sweepRemarks(sweep sweeper) (remarks []string) {
	findings, err := sweep()
	if err != nil {
		return []string{"could not look for new protected files: " + err.Error()}
	}
	if w.newGitIsReplaced {
		findings = withoutNewRepositories(findings)
	}
	findings = slices.Compact(findings)
	for _, f := range findings[:min(len(findings), maxFindings)] {
		const remark = "%q is protected, and %s during the run; unless the user did that, they should check it"
		remarks = append(remarks, fmt.Sprintf(remark, f.Path, f.Event))
	}
	if more := len(findings) - maxFindings; more > 0 {
		remarks = append(remarks, fmt.Sprintf("and %d more", more))
	}
	return remarks
}

// withoutNewRepositories drops each .git that has appeared, and what has appeared in its checkout.
// A .git at the top stands only for itself, since its checkout is the whole workspace.
func withoutNewRepositories(findings []survey.Finding) []survey.Finding {
	var made []string
	for _, f := range findings {
		switch {
		case f.Event != survey.Appeared || filepath.Base(f.Path) != ".git":
		case f.Path == ".git":
			made = append(made, f.Path)
		default:
			made = append(made, filepath.Dir(f.Path))
		}
	}
	return slices.DeleteFunc(findings, func(f survey.Finding) bool {
		holds := func(folder string) bool { return roots.Within("/"+folder, "/"+f.Path) }
		return f.Event == survey.Appeared && slices.ContainsFunc(made, holds)
	})
}
