package gateway

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/remotes"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/requests"
)

// An effect is the most that a request does.
type effect int

const (
	reads effect = iota
	// posts means that it writes or edits a comment, an issue, a pull request or a review.
	posts
	// changes is any other write, such as a merge, a release or a setting.
	changes
)

// An intent is what a request would do.
type intent struct {
	effect effect
	// repos names repositories as owner/name, or by GitHub's number. nodes are the ids of things in repositories.
	repos, nodes []string
	// unbounded means that it may reach beyond those, or was not understood.
	unbounded bool
	// text is the request, for a person.
	text string
	// fault, if set, is why the request cannot be sent at all.
	fault string
}

// A judge decides one request.
type judge struct {
	Terms
	ctx  context.Context
	api  *upstream
	host string
}

func (j *judge) allow(wants intent) error {
	if wants.fault != "" {
		return refusal("%s", wants.fault)
	}
	homes, areKnown, err := j.api.homesOf(j, wants.nodes)
	if err != nil {
		return err
	}
	repos := slices.Compact(slices.Sorted(slices.Values(append(homes, wants.repos...))))
	wants.unbounded = wants.unbounded || !areKnown
	if wants.effect == posts && (wants.unbounded || len(repos) == 0) {
		wants.effect = changes
	}
	for _, name := range repos {
		if err := j.allowIn(name, wants); err != nil {
			return err
		}
	}
	switch {
	case wants.effect == changes:
		return j.askFor("github-change", wants.text, "change something on "+j.host+" under the user's name, by ")
	case wants.unbounded:
		return j.askFor("github-read", wants.text, "read something on "+j.host+" that may be outside this project, by ")
	}
	return nil
}

// askFor asks for one request exactly. A yes to a change is used up by it.
func (j *judge) askFor(kind, text, purpose string) error {
	return requests.Ask(j.ctx, j.Session, requests.Request{
		Kind: kind, Subject: text, Text: purpose + clip.Line(text, 200), Once: kind == "github-change",
	})
}

// allowIn decides the part of a request that is for one repository.
func (j *judge) allowIn(name string, wants intent) error {
	own, err := j.ownNames()
	if err != nil {
		return err
	}
	isOwn := func(name string) bool { return slices.Contains(own, strings.ToLower(name)) }
	found := repository{Name: name}
	if !isOwn(name) {
		if found, err = j.api.repository(j, name); err != nil {
			return err
		}
	}
	// A remote may still have the name from before a move.
	isRenamed := func(name string) bool {
		now, err := j.api.repository(j, name)
		return err == nil && now.Name == found.Name
	}
	address := "https://" + j.host + "/" + found.Name
	switch {
	case wants.effect == reads && (isOwn(found.Name) || found.isPublic()):
		return nil
	case !isOwn(found.Name) && !slices.ContainsFunc(own, isRenamed):
		if wants.effect == reads {
			return remotes.AskToRead(j.ctx, j.Session, address)
		}
		return remotes.NotOwn(address)
	case wants.effect == posts && !j.MayPost:
		return remotes.AskToPost(j.ctx, j.Session, address, "send "+clip.Line(wants.text, 600))
	}
	return nil
}

// ownNames returns the project's repositories on the host, in lower case.
func (j *judge) ownNames() (names []string, err error) {
	all, err := remotes.Of(j.ctx, j.Session, remotes.ProjectDir(j.Session))
	for _, remote := range all {
		if remote.Is(j.host, remote.Name) {
			names = append(names, strings.ToLower(remote.Name))
		}
	}
	if chosen := os.Getenv("GH_REPO"); chosen != "" {
		names = append(names, strings.TrimPrefix(strings.ToLower(chosen), j.host+"/"))
	}
	return names, err
}
