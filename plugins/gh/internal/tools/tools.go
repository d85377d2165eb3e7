// Package tools holds the tools of the gh plugin. Each runs fixed gh commands;
// the agent supplies values, never flags or API paths.
//
//   - The tools that read, but for gh_read, return gh's JSON. With gh 2.23, a run has no attempt and a check no
//     description.
//   - gh_pr_create never pushes or forks.
//   - A search stays in one repository, so it takes no repo:, org:, user: or owner:.
//   - A list has at most 1,000 items, and a diff 32 MiB. Logs of any size are read, with lines cut at 2,000 bytes.
package tools

import (
	"context"

	"github.com/lds/lds/plugins/gh/internal/gateway"
	"github.com/lds/lds/sdk"
)

// settings is the [gh] table of config.toml.
type settings struct {
	AllowWrite bool `json:"allow_write,omitempty"`
}

var config = sdk.NewTable[settings]("gh")

// Plugin returns the gh plugin.
func Plugin() sdk.Plugin {
	var gateways gateway.Agents
	return sdk.Plugin{
		Name:            "gh",
		InstructionsFor: instructions,
		Config:          []sdk.ConfigTable{config},
		OwnerEnded:      gateways.Close,
		Gateway: func(_ context.Context, s *sdk.Session, dir string) ([]string, error) {
			return gateways.Open(gateway.Terms{Session: s, MayPost: config.Get(s.Settings).AllowWrite}, dir)
		},
		Programs: []sdk.Program{
			{
				Name: "gh", Optional: true, MinVersion: "2.23",
				Hint: "only work on GitHub needs it; install it from https://cli.github.com, then run `gh auth login`",
			},
		},
		Tools: []sdk.Tool{
			forModels(reader("gh_read", "List GitHub's pull requests, issues, CI runs or releases, or show one.", read)),

			reader("gh_auth_status", "Show who gh is logged in as and, with repo, their permission there.", authStatus),
			reader("gh_repo_view", "Show a GitHub repository.", repoView),

			reader("gh_pr_list", "List pull requests, newest first.", prList),
			lean(reader("gh_pr_view", "Show a pull request.", prView)),
			reader("gh_pr_diff", "Show a pull request's diff.", prDiff),
			reader("gh_pr_checks", "List a pull request's CI checks.", prChecks),

			reader("gh_issue_list", "List issues, newest first.", issueList),
			lean(reader("gh_issue_view", "Show an issue.", issueView)),

			reader("gh_run_list", "List Actions runs, newest first. databaseId is the run_id.", runList),
			reader("gh_run_view", "Show an Actions run with its jobs.", runView),
			reader("gh_run_jobs", "List an Actions run's jobs and steps.", runJobs),
			reader("gh_run_log_failed", "Show the log around each failure of a CI run.", runLogFailed),

			reader("gh_workflow_list", "List Actions workflows.", workflowList),
			reader("gh_workflow_view", "Show a workflow and its latest run.", workflowView),

			reader("gh_release_list", "List releases, newest first.", releaseList),
			reader("gh_release_view", "Show a release with its notes and assets.", releaseView),

			writer("gh_pr_create", "Open a pull request from a branch that is already pushed.", prCreate),
			writer("gh_pr_comment", "Comment on a pull request.", prComment),
			writer("gh_issue_comment", "Comment on an issue.", issueComment),
		},
	}
}

// lacksShellGh is the Listed function of a tool whose job gh does in a shell.
func lacksShellGh(s sdk.Settings) bool { return sdk.NotBesideAShell(s) || s.GatewaysBlocked }

func instructions(s sdk.Settings) string {
	if !lacksShellGh(s) {
		return "For GitHub, run gh in the shell."
	}
	if config.Get(s).AllowWrite {
		return "gh_* tools reach GitHub, and post under the user's name; repo defaults to the project's."
	}
	return "gh_* tools read GitHub, and post once the user allows it; repo defaults to the project's."
}

type handler[In, Out any] = func(context.Context, *sdk.Session, In) (Out, error)

// reader returns a tool that only reads. The code profile does not list it, since gh_read does its job.
func reader[In targeted, Out any](name, description string, fn handler[In, Out]) sdk.Tool {
	return sdk.Tool{
		Name: name, Description: description, Effect: sdk.Read, Network: true,
		Listed: sdk.NotInCodeProfile, Handler: checked(repoArg.checkRead, fn),
	}
}

// writer returns a tool that posts to GitHub. Its handler asks before it does.
func writer[In targeted, Out any](name, description string, fn handler[In, Out]) sdk.Tool {
	return sdk.Tool{
		Name: name, Description: description, Effect: sdk.Write, Network: true,
		Listed: lacksShellGh, Handler: checked(repoArg.checkWrite, fn),
	}
}

// checked returns a handler that first checks the repository which the call is for.
func checked[In targeted, Out any](
	check func(repoArg, context.Context, *sdk.Session) error, fn handler[In, Out],
) sdk.Handler {
	return sdk.Handle(func(ctx context.Context, s *sdk.Session, args In) (result Out, err error) {
		if err := check(args.target(), ctx, s); err != nil {
			return result, err
		}
		return fn(ctx, s, args)
	})
}

func lean(t sdk.Tool) sdk.Tool {
	t.Lean = true
	return t
}

// forModels lists a tool in the code profile too, unless the agent can run gh itself.
func forModels(t sdk.Tool) sdk.Tool {
	t.Listed = lacksShellGh
	return t
}
