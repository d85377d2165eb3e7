package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

func authStatus(ctx context.Context, s *sdk.Session, args repoArg) (string, error) {
	status, err := ghcli.Report(ctx, s, "auth", "status")
	if ghcli.Is(err, ghcli.CodeFailed) {
		status, err = diagnose(ctx, s, err)
	}
	status = strings.TrimSpace(status)
	if err != nil || args.Repo == "" {
		return status, err
	}
	repo, err := ghcli.JSON[struct{ ViewerPermission string }](ctx, s, args.view("viewerPermission")...)
	return status + "\nPermission in " + args.Repo + ": " + repo.ViewerPermission, err
}

// diagnose finds why `gh auth status` failed. Its text blames the token for
// an unreachable API too, and it fails if any one of several accounts does.
func diagnose(ctx context.Context, s *sdk.Session, failure error) (string, error) {
	type account struct {
		Active       bool
		State, Error string
	}
	status, err := ghcli.JSON[struct{ Hosts map[string][]account }](ctx, s, "auth", "status", "--json=hosts")
	if err != nil {
		// An older gh tells no more, but a request of its own does.
		if _, err := ghcli.Output(ctx, s, "api", "--method=GET", "rate_limit"); ghcli.Is(err, ghcli.CodeOffline) {
			return "", err
		}
		return "", sdk.Errorf(ghcli.CodeUnauthenticated, "%w", failure)
	}
	cause := "not logged in"
	for _, accounts := range status.Hosts {
		for _, a := range accounts {
			if a.Active && a.State == "success" {
				return strings.TrimPrefix(failure.Error(), "gh failed: "), nil
			}
			if a.Active {
				cause = a.Error
			}
		}
	}
	return "", ghcli.Explain(cause)
}
