package git

import (
	"context"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A Remote is a configured remote. Its URLs have their credentials masked.
type Remote struct {
	Name     string  `json:"name"`
	FetchURL *string `json:"fetch_url"`
	PushURL  *string `json:"push_url"`
}

// Remotes lists the remotes by name.
func (r *Repo) Remotes(ctx context.Context) ([]Remote, error) {
	out, err := r.read(ctx, "remote", "--verbose")
	var all []Remote
	for _, line := range split(out, "\n") {
		name, rest, _ := strings.Cut(line, "\t")
		if len(all) == 0 || all[len(all)-1].Name != name {
			all = append(all, Remote{Name: name})
		}
		remote := &all[len(all)-1]
		if url, ok := strings.CutSuffix(rest, " (push)"); ok && remote.PushURL == nil {
			remote.PushURL = new(Mask(url))
		} else if url, _, ok := strings.Cut(rest, " (fetch)"); ok {
			remote.FetchURL = new(Mask(url))
		}
	}
	return all, err
}

// A RemoteName is known to be that of a configured remote, and so is no URL,
// path or option.
type RemoteName struct{ name string }

// Remote checks that name is a configured remote.
func (r *Repo) Remote(ctx context.Context, name string) (RemoteName, error) {
	out, err := r.read(ctx, "remote")
	if names := split(out, "\n"); err == nil && !slices.Contains(names, name) {
		err = sdk.Errorf(sdk.CodeNotFound, "%q is not a configured remote; this repository has %q",
			Mask(clip.Line(name, 200)), names)
	}
	return RemoteName{name}, err
}

// Tracking returns the prefix of the remote's tracking refs.
func (n RemoteName) Tracking() string { return remotesPrefix + n.name + "/" }

// RemoteTags asks the remote for a tag, and returns the lines of git ls-remote.
func (r *Repo) RemoteTags(ctx context.Context, remote RemoteName, tag string) ([]string, error) {
	if err := CheckName(tag); err != nil {
		return nil, err
	}
	return r.listRemote(ctx, remote, tagsPrefix+tag, tagsPrefix+tag+"^{}")
}

func (r *Repo) listRemote(ctx context.Context, remote RemoteName, refs ...string) ([]string, error) {
	out, err := r.read(ctx, append([]string{"ls-remote", "--", remote.name}, refs...)...)
	// git also matches the tails of longer names.
	return slices.DeleteFunc(split(out, "\n"), func(line string) bool {
		_, ref, _ := strings.Cut(line, "\t")
		return !slices.Contains(refs, ref)
	}), err
}

// Fetch fetches one branch or tag or, if wanted is empty, what the remote is
// configured for. It never moves a local branch or an existing tag for wanted.
func (r *Repo) Fetch(ctx context.Context, remote RemoteName, wanted string, prune bool) (string, error) {
	args := []string{"fetch", "--no-prune", "--no-prune-tags", "--", remote.name}
	if prune {
		args[1] = "--prune"
	}
	if wanted != "" {
		refspec, err := r.refspec(ctx, remote, wanted)
		if err != nil {
			return "", err
		}
		args = append(args, refspec)
	}
	return r.write(ctx, args...)
}

// refspec spells out wanted in full. Left to itself, git would also take
// pull/1/head or a sha, whose content nobody with write access has vouched for.
func (r *Repo) refspec(ctx context.Context, remote RemoteName, wanted string) (string, error) {
	source, destination, _ := strings.Cut(strings.TrimPrefix(wanted, "+"), ":")
	name, isTag := strings.CutPrefix(source, tagsPrefix)
	if !isTag {
		name = strings.TrimPrefix(source, headsPrefix)
	}
	refusal := sdk.Errorf(sdk.CodeInvalidArgument,
		"refspec %q is not allowed; name one branch or tag of the remote, such as main or v1.0", clip.Line(wanted, 200))
	if source != headsPrefix+"*" && (CheckName(name) != nil || strings.HasPrefix(name, "refs/")) {
		return "", refusal
	}
	if name == source {
		found, err := r.listRemote(ctx, remote, headsPrefix+name, tagsPrefix+name)
		if err != nil {
			return "", err
		}
		if len(found) == 0 {
			const message = "%s has no branch or tag %q, and nothing else can be fetched"
			return "", sdk.Errorf(sdk.CodeNotFound, message, remote.name, name)
		}
		isTag = strings.HasSuffix(found[0], "\t"+tagsPrefix+name)
	}
	from, to := "+"+headsPrefix+name, remote.Tracking()+name
	if isTag {
		from, to = tagsPrefix+name, tagsPrefix+name
	}
	if destination != "" && destination != to {
		return "", refusal
	}
	return from + ":" + to, nil
}

// Push sends a branch to the remote's branch of the same name, never by force.
// A branch with no upstream then tracks that one.
func (r *Repo) Push(ctx context.Context, remote RemoteName, b Branch) (string, error) {
	args := []string{"push", "--porcelain", "--no-follow-tags"}
	if b.Upstream == "" {
		args = append(args, "--set-upstream")
	}
	return r.write(ctx, append(args, "--", remote.name, b.Ref+":"+b.Ref)...)
}
