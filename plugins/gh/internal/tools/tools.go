// Package tools holds the tools of the gh plugin. Each runs fixed gh commands
// that only read; the agent supplies values, never flags or API paths.
package tools

import (
	"context"

	"github.com/lds/lds/sdk"
)

// Plugin returns the gh plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:         "gh",
		Instructions: "gh_* tools read GitHub; repo defaults to the project's.",
		Programs:     []sdk.Program{{Name: "gh", Hint: "install it from https://cli.github.com, then run `gh auth login`"}},
		Tools: []sdk.Tool{
			tool("gh_auth_status", "Show who gh is logged in as and, with repo, their permission there.", authStatus),
			tool("gh_repo_view", "Show a GitHub repository.", repoView),

			tool("gh_pr_list", "List pull requests, newest first.", prList),
			lean(tool("gh_pr_view", "Show a pull request.", prView)),
			tool("gh_pr_diff", "Show a pull request's diff, its files, or one file's diff.", prDiff),
			tool("gh_pr_checks", "List a pull request's CI checks.", prChecks),

			tool("gh_issue_list", "List issues, newest first.", issueList),
			lean(tool("gh_issue_view", "Show an issue.", issueView)),

			tool("gh_run_list", "List Actions runs, newest first. databaseId is the run_id.", runList),
			tool("gh_run_view", "Show an Actions run with its jobs.", runView),
			tool("gh_run_jobs", "List an Actions run's jobs and steps.", runJobs),
			tool("gh_run_log_failed", "Show the log lines around each failure of an Actions run.", runLogFailed),

			tool("gh_workflow_list", "List Actions workflows.", workflowList),
			tool("gh_workflow_view", "Show a workflow and its latest run.", workflowView),

			tool("gh_release_list", "List releases, newest first.", releaseList),
			tool("gh_release_view", "Show a release with its notes and assets.", releaseView),
		},
	}
}

func tool[In, Out any](name, description string, fn func(context.Context, *sdk.Session, In) (Out, error)) sdk.Tool {
	return sdk.Tool{Name: name, Description: description, Effect: sdk.Read, Network: true, Handler: sdk.Handle(fn)}
}

func lean(t sdk.Tool) sdk.Tool {
	t.Lean = true
	return t
}
