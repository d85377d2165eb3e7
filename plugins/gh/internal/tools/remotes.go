package tools

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// A remote is a repository's host, and its name there as owner/name.
type remote struct{ host, name string }

// parseRemote reads an address in any of git's forms. That of a folder gives the zero remote.
func parseRemote(address string) remote {
	separator := ":"
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address, separator = rest, "/"
	}
	authority, path, ok := strings.Cut(address, separator)
	if !ok || authority == "" {
		return remote{}
	}
	host, _, _ := strings.Cut(authority[strings.LastIndex(authority, "@")+1:], ":")
	return remote{host: strings.ToLower(host), name: strings.TrimSuffix(strings.Trim(path, "/"), ".git")}
}

// is reports whether the remote is the named repository. Its host may be an alias from ssh's config, such as
// github-work or github.com-work, or one of GitHub's subdomains.
func (r remote) is(host, name string) bool {
	isAlias := !strings.Contains(r.host, ".") || strings.HasPrefix(r.host, host+"-")
	return name != "" && strings.EqualFold(r.name, name) && (isAlias || strings.HasSuffix("."+r.host, "."+host))
}

func defaultHost() string { return strings.ToLower(cmp.Or(os.Getenv("GH_HOST"), "github.com")) }

// projectDir returns the folder whose remotes are the project's. That is the root, unless the root is in a repository
// inside the project: an agent can make one of those, with any remote.
func projectDir(s *sdk.Session) string {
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

// remotesOf returns the remotes of the repository at dir. A folder outside git has none.
func remotesOf(ctx context.Context, s *sdk.Session, dir string) (remotes []remote, err error) {
	result, err := proc.Run(ctx, s, proc.Git(dir, "remote", "--verbose"))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(result.Stdout) {
		if fields := strings.Fields(line); len(fields) > 1 {
			remotes = append(remotes, parseRemote(fields[1]))
		}
	}
	return remotes, nil
}
