package remotes

import (
	"context"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
)

// CodeOtherRepository is the error code for a repository that is out of the agent's reach.
const CodeOtherRepository = "gh_other_repository"

// AskToRead returns nil if the user lets the agent read a private repository that is not the project's.
func AskToRead(ctx context.Context, s *sdk.Session, address string) error {
	return requests.Ask(ctx, s, requests.Request{
		Kind: "github-read", Subject: address, Text: "read " + address + ", which is private and not this project's",
	})
}

// AskToPost returns nil if the user lets the agent post to one of the project's repositories.
func AskToPost(ctx context.Context, s *sdk.Session, address, first string) error {
	return requests.Ask(ctx, s, requests.Request{
		Kind: "github", Subject: address, Text: "post to " + address + " under the user's name, first to " + first,
	})
}

// NotOwn returns the refusal of a write to another repository. That could carry the project's files away.
func NotOwn(address string) error {
	return sdk.Errorf(CodeOtherRepository,
		"%s is not a remote of this project, so nothing is posted there; the user can add it with `git remote add`", address)
}
