package ghcli

import (
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// The error codes of this plugin.
const (
	CodeNotInstalled    = "gh_not_installed"
	CodeUnauthenticated = "gh_unauthenticated"
	CodeNotFound        = "gh_not_found"
	CodeRateLimited     = "gh_rate_limited"
	CodeOffline         = "gh_offline"
	CodeForbidden       = "gh_forbidden"
	CodeNoRepository    = "gh_no_repository"
	CodeRunInProgress   = "gh_run_in_progress"
	CodeLogsUnavailable = "gh_logs_unavailable"
	CodeNotPushed       = "gh_not_pushed"
	CodeFailed          = "gh_failed"
)

const (
	exitNoToken = 4
	loginAdvice = "Ask the user to run `gh auth login`, or to set GH_TOKEN for lds"
)

// causes is tried in order, since one message can hold several signs: a rate
// limit is also an HTTP 403. The signs are in lower case.
var causes = []struct {
	code, advice string
	signs        []string
}{
	{sdk.CodeInvalidArgument, "Give one of those", []string{`flag: valid values are`}},
	{
		sdk.CodeAlreadyExists,
		"Comment on that one, or push to its branch",
		[]string{"pull request for branch", "pull request already exists"},
	},
	{
		CodeNotPushed,
		"Both branches must be on GitHub, and head needs commits that base lacks; this tool does not push",
		[]string{"head sha can't be blank", "head ref must be a branch", "no commits between"},
	},
	{
		CodeNoRepository,
		"Pass repo as owner/name",
		[]string{"not a git repository", "no git remotes found", "none of the git remotes"},
	},
	{CodeUnauthenticated, loginAdvice, []string{"http 401", "401 unauthorized", "not logged in"}},
	{
		CodeRateLimited,
		"Wait some minutes before the next call",
		[]string{"rate limit exceeded", "rate limit already exceeded", "secondary rate limit", "http 429"},
	},
	{
		CodeOffline,
		"GitHub cannot be reached; check the network and try again",
		[]string{
			"dial tcp",
			"dial unix",
			"error connecting to",
			"no such host",
			"connection refused",
			"connection reset",
			"i/o timeout",
			"tls handshake timeout",
			`": eof`,
		},
	},
	{
		CodeForbidden,
		"The token lacks access; the user can widen it with `gh auth refresh`",
		[]string{"http 403", "resource not accessible", "required scopes"},
	},
	{CodeRunInProgress, "Call again when the run has completed", []string{"still in progress"}},
	{
		CodeLogsUnavailable,
		"The logs may have expired",
		[]string{"failed to get run log", "log not found", "http 410"},
	},
	{
		CodeNotFound,
		"Check the name or number, and repo; a private repository that the token cannot see reads the same",
		[]string{
			"could not resolve to a", "http 404", "not found", "could not find any workflows", "has disabled issues",
		},
	},
	{
		sdk.CodeTooLarge,
		"GitHub does not serve a diff of this size; fetch the branch and use git_diff",
		[]string{"http 406"},
	},
}

// Explain returns the error for a message with which gh failed.
func Explain(message string) error {
	message, _, _ = strings.Cut(message, "\n\nUsage:")
	message = clip.String(message, 2000)
	lower := strings.ToLower(message)
	for _, cause := range causes {
		if slices.ContainsFunc(cause.signs, func(sign string) bool { return strings.Contains(lower, sign) }) {
			return sdk.Errorf(cause.code, "gh: %s. %s", strings.TrimSuffix(message, "."), cause.advice)
		}
	}
	return sdk.Errorf(CodeFailed, "gh failed: %s", message)
}

// Is reports whether err has the given code.
func Is(err error, code string) bool { return err != nil && sdk.AsError(err).Code == code }

// Said reports whether err is a failure in which gh printed words.
func Said(err error, words string) bool { return err != nil && strings.Contains(err.Error(), words) }

// TooOld reports whether err says that this gh lacks a flag or a JSON field.
func TooOld(err error) bool {
	return Is(err, CodeFailed) && (Said(err, "unknown flag: --") || Said(err, "Unknown JSON field"))
}
