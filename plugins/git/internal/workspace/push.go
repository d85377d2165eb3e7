package workspace

import (
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/requests"
)

// A PushKind says what a push does to a ref of the remote. It is the verb of the request.
type PushKind string

// The kinds of push.
const (
	Advance PushKind = "push"
	Rewrite PushKind = "force-push"
	Delete  PushKind = "delete"
)

// AskToPush returns nil if the operator's config or a person's yes lets the agent change a ref of a remote in that way.
func (w *Workspace) AskToPush(ctx context.Context, ref, remote string, kind PushKind) error {
	if Config.Get(w.Session.Settings).AllowPush {
		return nil
	}
	name := strings.TrimPrefix(ref, "refs/heads/")
	if tag, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		name = "the tag " + tag
	}
	what := fmt.Sprintf("%s to %s", name, remote)
	if kind == Delete {
		what = fmt.Sprintf("%s on %s", name, remote)
	}
	return requests.Ask(
		ctx,
		w.Session,
		requests.Request{Kind: string(kind), Subject: what, Text: string(kind) + " " + what},
	)
}

// UnconfirmedKey is the variable, in a remote's config, that marks it as one that an agent has added.
const UnconfirmedKey = "lds-unconfirmed"

// Remote checks that name is a configured remote. For one that an agent has added, it asks
// a person, since the agent could otherwise read any repository with the user's credentials.
func (w *Workspace) Remote(ctx context.Context, name string) (git.RemoteName, error) {
	remote, err := w.Repo.Remote(ctx, name)
	if err != nil {
		return remote, err
	}
	config, err := w.Config(ctx)
	if err != nil || !config.IsOn("remote."+name+"."+UnconfirmedKey) {
		return remote, err
	}
	url := git.Mask(config.Get("remote." + name + ".url"))
	request := requests.Request{
		Kind:    "remote",
		Subject: url,
		Text:    "reach the git remote " + url + " with your credentials",
	}
	return remote, requests.Ask(ctx, w.Session, request)
}
