package tools

import (
	"strings"

	"github.com/lds/lds/sdk"
)

// leanNames gives the tools that do a newer tool's job in the lean profile,
// where a merge is the only operation that an agent can leave open.
var leanNames = strings.NewReplacer(
	" git_continue", " git_commit",
	" git_abort", " git_merge_abort",
	"git_adopt", "git_session_release",
)

// withOfferedTools returns advice that names only tools which the session's profile has.
func withOfferedTools(s *sdk.Session, advice string) string {
	if s.Profile == sdk.ProfileLean {
		return leanNames.Replace(advice)
	}
	return advice
}

// inProfileTerms is withOfferedTools for the message of an error.
func inProfileTerms(s *sdk.Session, err error) error {
	if err == nil || s.Profile != sdk.ProfileLean {
		return err
	}
	failure := *sdk.AsError(err)
	failure.Message = withOfferedTools(s, failure.Message)
	return &failure
}
