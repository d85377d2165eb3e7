package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

// freshFor is how long a token, or what GitHub said of a repository, is used before it is asked for again.
const freshFor = time.Minute

// upstream is the way to GitHub, as the user's own gh has it. The zero value is ready for use.
type upstream struct {
	mu           sync.Mutex
	client       *http.Client
	token        string
	expires      time.Time
	repositories map[string]repository
}

// login returns a client and the user's token.
func (u *upstream) login(ctx context.Context, s *sdk.Session, host string) (*http.Client, string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Now().Before(u.expires) {
		return u.client, u.token, nil
	}
	token, err := ghcli.Output(ctx, s, "auth", "token", "--hostname="+host)
	if err != nil {
		return nil, "", refusal("the user's gh is not logged in to %s; they can run `gh auth login` (%v)", host, err)
	}
	if u.client == nil {
		socket, _ := ghcli.Output(ctx, s, "config", "get", "http_unix_socket") // most users have none
		u.client = newClient(strings.TrimSpace(socket))
	}
	u.token, u.expires, u.repositories = strings.TrimSpace(token), time.Now().Add(freshFor), map[string]repository{}
	return u.client, u.token, nil
}

// newClient returns a client that follows the redirects of reads, by which GitHub serves logs and downloads.
// The token goes to no other domain.
func newClient(socket string) *http.Client {
	const maxRedirects = 5
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if socket != "" {
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
		transport = &http.Transport{DialContext: dial, DialTLSContext: dial}
	}
	return &http.Client{Transport: transport, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// A sender sends requests with the user's token.
type sender struct {
	api     *upstream
	session *sdk.Session
	host    string
}

func (s sender) RoundTrip(r *http.Request) (*http.Response, error) {
	client, token, err := s.api.login(r.Context(), s.session, s.host)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "token "+token)
	reply, err := client.Do(r)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be reached: %w", s.host, err)
	}
	return reply, nil
}

// lookUp asks GitHub something on the gateway's own behalf. A query makes it a request of the GraphQL API.
func (u *upstream) lookUp(j *judge, path string, query *graphQLRequest, answer any) error {
	base := "https://api." + j.host
	if j.host != "github.com" && !strings.HasSuffix(j.host, ".ghe.com") {
		base = "https://" + j.host + "/api"
		if query == nil {
			base += "/v3"
		}
	}
	method, body := http.MethodGet, []byte(nil)
	if query != nil {
		method = http.MethodPost
		body, _ = json.Marshal(query)
	}
	request, err := http.NewRequestWithContext(j.ctx, method, base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := sender{u, j.Session, j.host}.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	switch reply.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(reply.Body).Decode(answer)
	case http.StatusNotFound:
		return sdk.Errorf(sdk.CodeNotFound, "%s has no %s that the user can see", j.host, path[1:])
	}
	return fmt.Errorf("%s answered %s when asked which repository this is for", j.host, reply.Status)
}

// A repository is what GitHub says of one.
type repository struct {
	Name    string `json:"full_name"`
	Private *bool  `json:"private"`
}

func (r repository) isPublic() bool { return r.Private != nil && !*r.Private }

// repository looks one up by its owner and name, or by its number.
func (u *upstream) repository(j *judge, name string) (found repository, err error) {
	path := "/repositories/" + name
	if strings.Contains(name, "/") {
		path = "/repos/" + name
	}
	if match := inRepository().FindStringSubmatch(path); match == nil || match[3] != "" || leadsElsewhere(path) {
		return found, sdk.Errorf(sdk.CodeNotFound, "%q is not the name of a repository", name)
	}
	u.mu.Lock()
	found, isKnown := u.repositories[name]
	isKnown = isKnown && time.Now().Before(u.expires)
	u.mu.Unlock()
	if isKnown {
		return found, nil
	}
	if err := u.lookUp(j, path, nil, &found); err != nil {
		return found, err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.repositories[name] = found
	return found, nil
}

// homesQuery asks which repository each node is in.
const homesQuery = `query Homes($ids: [ID!]!) { nodes(ids: $ids) {
	__typename
	... on Repository { nameWithOwner }
	... on RepositoryNode { repository { nameWithOwner } }
	... on IssueComment { repository { nameWithOwner } }
	... on PullRequestReviewThread { repository { nameWithOwner } }
	... on Label { repository { nameWithOwner } }
	... on Milestone { repository { nameWithOwner } }
	... on Ref { repository { nameWithOwner } }
	... on Release { repository { nameWithOwner } }
	... on Commit { repository { nameWithOwner } }
	... on CheckRun { repository { nameWithOwner } }
	... on CheckSuite { repository { nameWithOwner } }
} }`

// homesOf returns the repositories that nodes are in.
// areKnown is false if one is neither in a repository nor an account.
func (u *upstream) homesOf(j *judge, ids []string) (repos []string, areKnown bool, err error) {
	if len(ids) == 0 {
		return nil, true, nil
	}
	type named struct{ NameWithOwner string }
	var answer struct {
		Data struct {
			Nodes []struct {
				Kind string `json:"__typename"`
				named
				Repository named
			}
		}
	}
	query := &graphQLRequest{Query: homesQuery, Variables: map[string]any{"ids": ids}}
	if err := u.lookUp(j, "/graphql", query, &answer); err != nil {
		return nil, false, err
	}
	areKnown = len(answer.Data.Nodes) == len(ids)
	for _, node := range answer.Data.Nodes {
		if name := node.NameWithOwner + node.Repository.NameWithOwner; name != "" {
			repos = append(repos, name)
		} else if !slices.Contains([]string{"User", "Bot", "Team"}, node.Kind) {
			areKnown = false
		}
	}
	return repos, areKnown && repos != nil, nil
}
