package publicity

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
)

// A Repository is what GitHub says of the origin.
type Repository struct {
	Visibility    Level           `json:"visibility"`
	IsFork        bool            `json:"is_fork"`
	Parent        json.RawMessage `json:"parent"`
	NameWithOwner string          `json:"name_with_owner"`
}

// GitHub judges the repository at dir by what gh says of its origin.
func GitHub(ctx context.Context, s *sdk.Session, dir string) Result {
	result := Result{Platform: "github"}
	result.Publicity, result.Reason = judgeOrigin(ctx, s, dir, &result.Detail)
	if result.Publicity == Forked {
		result.UnderlyingVisibility = result.Detail.Visibility
	}
	return result
}

func judgeOrigin(ctx context.Context, s *sdk.Session, dir string, detail *Detail) (Level, string) {
	repo, err := git.Find(s, dir)
	if err != nil {
		return NotGit, dir + " is not in a git repository"
	}
	remotes, err := repo.Remotes(ctx)
	if err != nil {
		return NotGit, err.Error()
	}
	if len(remotes) == 0 {
		detail.Remotes = new(0)
		return Local, "the repository has no remote"
	}
	i := slices.IndexFunc(remotes, func(r git.Remote) bool { return r.Name == "origin" && r.FetchURL != nil })
	if i < 0 {
		for _, remote := range remotes {
			detail.RemoteNames = append(detail.RemoteNames, remote.Name)
		}
		return Ambiguous, "no remote is named origin"
	}
	detail.OriginURL = *remotes[i].FetchURL
	host, name, ok := locate(detail.OriginURL)
	if !ok {
		return Ambiguous, "origin is not on GitHub"
	}
	return askGitHub(ctx, s, repo.Path, host, name, detail)
}

func askGitHub(ctx context.Context, s *sdk.Session, dir, host, name string, detail *Detail) (Level, string) {
	gh := func(args ...string) (*proc.Result, error) {
		env := append(proc.Git("").Env, "GH_PROMPT_DISABLED=1", "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=")
		return proc.Run(ctx, s, proc.Cmd{Argv: append([]string{"gh"}, args...), Dir: dir, Env: env, MaxOutput: 1 << 20})
	}
	switch auth, err := gh("auth", "status", "--hostname="+host); {
	case err != nil:
		return Unknown, err.Error()
	case auth.ExitCode == 0:
	case strings.Contains(auth.Stderr, "not logged in"):
		return Unknown, "gh is not logged in to " + host + "; the operator can run gh auth login"
	default: // gh blames the token for both
		return Unknown, "gh cannot reach " + host + ", or a token for it is no longer valid; " +
			"the operator can run gh auth status"
	}
	// The name is explicit because gh would prefer a remote called upstream.
	view, err := gh("repo", "view", "--json", "visibility,isFork,parent,url,nameWithOwner", "--", host+"/"+name)
	if err != nil {
		return Unknown, err.Error()
	}
	var reply struct {
		Visibility    Level
		IsFork        bool
		Parent        json.RawMessage
		NameWithOwner string
	}
	if view.ExitCode != 0 || json.Unmarshal([]byte(view.Stdout), &reply) != nil {
		return Ambiguous, "gh repo view failed: " + clip.Line(git.Mask(strings.TrimSpace(view.Stderr)), 500)
	}
	detail.Repository = new(Repository(reply))
	switch {
	case reply.IsFork:
		return Forked, reply.NameWithOwner + " is a fork"
	case slices.Contains([]Level{Public, Private, Internal}, reply.Visibility):
		return reply.Visibility, "GitHub gives this visibility for " + reply.NameWithOwner
	}
	return Ambiguous, "GitHub gives a visibility that is not known"
}

// locate returns the GitHub host and the owner/name of a remote's URL.
func locate(remote string) (host, name string, ok bool) {
	if !strings.Contains(remote, "://") {
		remote = "ssh://" + strings.Replace(remote, ":", "/", 1) // user@host:path
	}
	u, err := url.Parse(remote)
	if err != nil {
		return "", "", false
	}
	host, name = strings.ToLower(u.Hostname()), strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	labels := strings.Split(host, ".")
	ok = strings.Contains(labels[0], "github") || strings.Contains(labels[0], "ghe") ||
		slices.ContainsFunc(labels[:len(labels)-1], func(label string) bool { return label == "github" || label == "ghe" })
	// People with two accounts give github.com an ssh alias such as github-work.
	if len(labels) == 1 && u.Scheme == "ssh" || strings.HasPrefix(host, "github.com-") ||
		strings.HasSuffix(host, ".github.com") {
		host = "github.com"
	}
	return host, name, ok && strings.Count(name, "/") == 1
}
