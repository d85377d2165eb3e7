// Package remotes says which repositories on GitHub are the project's own.
package remotes

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// A Remote is a repository's host, and its name there as owner/name.
type Remote struct{ Host, Name string }

// Parse reads an address in any of git's forms. That of a folder gives the zero Remote.
func Parse(address string) Remote {
	separator := ":"
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address, separator = rest, "/"
	}
	authority, path, ok := strings.Cut(address, separator)
	if !ok || authority == "" {
		return Remote{}
	}
	host, _, _ := strings.Cut(authority[strings.LastIndex(authority, "@")+1:], ":")
	return Remote{Host: strings.ToLower(host), Name: strings.TrimSuffix(strings.Trim(path, "/"), ".git")}
}

// Is reports whether the remote is the named repository. Its host may be an alias from ssh's config, such as
// github-work or github.com-work, or one of GitHub's subdomains.
func (r Remote) Is(host, name string) bool {
	isAlias := !strings.Contains(r.Host, ".") || strings.HasPrefix(r.Host, host+"-")
	return name != "" && strings.EqualFold(r.Name, name) && (isAlias || strings.HasSuffix("."+r.Host, "."+host))
}

// DefaultHost returns the host that gh uses where none is named.
func DefaultHost() string { return strings.ToLower(cmp.Or(os.Getenv("GH_HOST"), "github.com")) }

// ProjectDir returns the folder whose remotes are the project's. That is the root, unless the root is in a repository
// inside the project: an agent can make one of those, with any remote.
func ProjectDir(s *sdk.Session) string {
	launched, ok := roots.FindCheckout(s.LaunchRoot)
	if !ok {
		return s.Root
	}
	isNested := false
	for checkout := range roots.Enclosing(s.Root) {
		if checkout.CommonDir == launched.CommonDir {
			if isNested {
				return checkout.Path
			}
			break
		}
		// A submodule's git folder lies in the project's, where an agent cannot write.
		isNested = isNested || !roots.Within(launched.CommonDir, checkout.CommonDir)
	}
	return s.Root
}

// Of returns the remotes of the repository at dir. A folder outside git has none.
func Of(ctx context.Context, s *sdk.Session, dir string) (remotes []Remote, err error) {
	cmd := proc.Git(dir, "remote", "--verbose")
	cmd.Unconfined = true // the gateway has the session of a call that runs code
	result, err := proc.Run(ctx, s, cmd)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(result.Stdout) {
		if fields := strings.Fields(line); len(fields) > 1 {
			remotes = append(remotes, Parse(fields[1]))
		}
	}
	return remotes, nil
}
