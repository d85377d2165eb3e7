package tools

import (
	"strings"

	"github.com/lds/lds/sdk"
)

// standIns are the tools that do a newer tool's job for an agent that lacks it.
// With only those, a merge is the one operation that an agent can leave open.
var standIns = map[string]string{
	"git_continue": "git_commit", "git_abort": "git_merge_abort", "git_adopt": "git_session_release", "git_land": "git_merge",
}

// withOfferedTools returns advice that names the stand-ins of tools which the agent lacks.
func withOfferedTools(s *sdk.Session, advice string) string {
	for tool, standIn := range standIns {
		if !s.HasTool(tool) && s.HasTool(standIn) {
			advice = strings.ReplaceAll(advice, tool, standIn)
		}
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
