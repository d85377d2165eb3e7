package tools

import (
	"strings"

	"github.com/lds/lds/sdk"
)

// standIns are the tools that do a newer tool's job for an agent that lacks it.
// With only those, a merge is the one operation that an agent can leave open.
var standIns = map[string]string{
	"git_continue": "git_commit",
	"git_abort":    "git_merge_abort",
	"git_adopt":    "git_session_release",
	"git_land":     "git_merge",
}

// commands do the jobs of the tools that are not listed beside a shell.
var commands = strings.NewReplacer(
	"git_abort", "git's --abort", "git_continue", "git's --continue", "git_branch_list", "`git branch`",
	"git_log", "`git log`", "git_merge ", "`git merge` ", "git_rebase", "`git rebase`", "git_show", "`git show`",
)

// withOfferedTools returns advice that names the stand-ins of tools which the agent lacks.
func withOfferedTools(s *sdk.Session, advice string) string {
	for tool, standIn := range standIns {
		if !s.HasTool(tool) && s.HasTool(standIn) {
			advice = strings.ReplaceAll(advice, tool, standIn)
		}
	}
	if s.AnyCommand && !s.HasTool("git_merge") {
		return commands.Replace(advice)
	}
	return advice
}

// inAgentsTerms is withOfferedTools for the message of an error.
func inAgentsTerms(s *sdk.Session, err error) error {
	if err == nil {
		return nil
	}
	failure := *sdk.AsError(err)
	failure.Message = withOfferedTools(s, failure.Message)
	return &failure
}
