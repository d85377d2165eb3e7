package tools

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// A hub is a fake of GitHub's API, for the repository acme/rocket. The real gh
// reaches it, and nothing else, through a unix socket.
type hub struct {
	*sdktest.Host
	listener net.Listener
	// old says that gh is the oldest that is supported.
	old bool

	mu       sync.Mutex
	requests []string
	// answers holds bodies, by REST path or by the name of a GraphQL query.
	answers map[string]string
	// logs holds the files of a run's log archive.
	logs map[string]string
	// mutations holds those that gh has sent. One with no answer fails the test.
	mutations []mutation
	// status and message, if set, answer every request.
	status  int
	message string
}

// A mutation is a write to GitHub.
type mutation struct {
	Name  string
	Input struct {
		Title, Body, HeadRefName, BaseRefName, SubjectID string
		Draft                                            bool
	}
}

// onEachGh runs a test with the newest gh, and with the oldest that is supported.
func onEachGh(t *testing.T, test func(*testing.T, *hub)) {
	for _, program := range []string{"gh", "gh-debian"} {
		t.Run(program, func(t *testing.T) {
			dir := t.TempDir()
			sdktest.Must(t, os.Symlink(sdktest.Need(t, program), filepath.Join(dir, "gh")))
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			h := newHub(t)
			h.old = program != "gh"
			test(t, h)
		})
	}
}

func newHub(t *testing.T) *hub {
	t.Helper()
	h := &hub{Host: sdktest.New(t, Plugin()), answers: answers()}
	dir, err := os.MkdirTemp("", "hub") // t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "api")
	if h.listener, err = net.Listen("unix", socket); err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(t, w, r) })}
	go func() { _ = server.Serve(h.listener) }()
	t.Cleanup(func() { _ = server.Close() })

	sdktest.WriteFiles(t, dir, map[string]string{"config.yml": "version: 1\nhttp_unix_socket: " + socket + "\n"})
	t.Setenv("GH_CONFIG_DIR", dir)
	t.Setenv("TMPDIR", dir) // where an old gh caches logs
	t.Setenv("GH_TOKEN", "ghp_notasecret")
	t.Setenv("GH_REPO", "acme/rocket")
	t.Setenv("CLICOLOR_FORCE", "1")
	t.Setenv("GH_FORCE_TTY", "1")
	return h
}

var queryName = regexp.MustCompile(`\b(query|mutation) (\w+)`)

func (h *hub) serve(t *testing.T, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		// GitHub does not act on half a request. gh looks a release up in two ways at once, and cancels the slower.
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests = append(h.requests, r.URL.RequestURI()+" "+string(body))
	key, format := strings.TrimPrefix(r.URL.Path, "/repos/acme/rocket"), "%s"
	var graphQL struct {
		Query     string
		Variables mutation
	}
	_ = json.Unmarshal(body, &graphQL)
	writes := r.Method != http.MethodGet
	if name := queryName.FindStringSubmatch(graphQL.Query); name != nil {
		key, format, writes = name[2], `{"data":%s}`, name[1] == "mutation"
	}
	if writes {
		graphQL.Variables.Name = key
		h.mutations = append(h.mutations, graphQL.Variables)
		if h.answers[key] == "" {
			t.Errorf("gh tried to write: %s %s %s", r.Method, r.URL, body)
		}
	}

	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Oauth-Scopes", "repo, read:org")
	switch answer, ok := h.answers[key]; {
	case h.status != 0:
		w.WriteHeader(h.status)
		fmt.Fprint(w, h.message)
	case strings.HasSuffix(key, "/logs") && h.logs != nil:
		w.Header().Set("Content-Type", "application/zip")
		archive := zip.NewWriter(w)
		for name, text := range h.logs {
			file, _ := archive.Create(name)
			fmt.Fprint(file, text)
		}
		_ = archive.Close()
	case key == "/pulls/7":
		w.Header().Set("Content-Type", "text/x-diff")
		fmt.Fprint(w, answer)
	case strings.HasPrefix(answer, `{"errors"`):
		fmt.Fprint(w, answer)
	case ok:
		fmt.Fprintf(w, format, answer)
	case strings.Contains(key, "_"): // gh probes the schema
		fmt.Fprint(w, `{"data":{}}`)
	default:
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, `{"message":"Not Found"}`)
	}
}

// change alters the fake between calls.
func (h *hub) change(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

// seen returns the requests since it was last called.
func (h *hub) seen() (requests []string) {
	h.change(func() { requests, h.requests = h.requests, nil })
	return requests
}

const (
	fuelDiff = "diff --git a/fuel tank.go b/fuel tank.go\n--- a/fuel tank.go\t\n+++ b/fuel tank.go\t\n" +
		"@@ -1 +1,2 @@\n-old\n+new\n+\x1b[31m\n"
	docsDiff = "diff --git a/OLD.md b/NEW.md\nsimilarity index 100%\nrename from OLD.md\nrename to NEW.md\n"
)

func answers() map[string]string {
	const (
		comments = `"comments":{"nodes":[{"author":{"login":"ada"},"body":"Looks sound"}],"totalCount":1}`
		checks   = `"statusCheckRollup":{"nodes":[{"commit":{"statusCheckRollup":{"contexts":{"nodes":[` +
			`{"__typename":"CheckRun","name":"test","status":"COMPLETED","conclusion":"SUCCESS",` +
			`"startedAt":"2026-01-01T00:00:00Z"},` +
			`{"__typename":"CheckRun","name":"test","status":"COMPLETED","conclusion":"FAILURE",` +
			`"startedAt":"2026-01-02T00:00:00Z","detailsUrl":"https://github.com/acme/rocket/actions/runs/42/job/9"},` +
			`{"__typename":"StatusContext","context":"deploy","state":"PENDING"}]}}}}]}`
		pr = `{"id":"PR7","number":7,"title":"Add fuel","state":"OPEN","headRefName":"fuel","baseRefName":"main",` +
			`"author":{"id":"U1","login":"tester"},"url":"https://github.com/acme/rocket/pull/7",` +
			comments + `,"reviews":{"nodes":[{"state":"APPROVED"}],"totalCount":1},` + checks + `}`
		issue    = `{"__typename":"Issue","id":"I3","number":3,"title":"It leaks","state":"OPEN",` + comments + `}`
		workflow = `{"id":5,"name":"Build","path":".github/workflows/ci.yml","state":"active"}`
		run      = `{"id":42,"workflow_id":5,"name":"Build","status":"completed","conclusion":"failure",` +
			`"head_branch":"fuel",` +
			`"html_url":"https://github.com/acme/rocket/actions/runs/42",` +
			`"jobs_url":"https://api.github.com/repos/acme/rocket/actions/runs/42/jobs"}`
		runs = `{"total_count":1,"workflow_runs":[` + run + `]}`
	)
	return map[string]string{
		"/":           `{}`,
		"UserCurrent": `{"viewer":{"login":"tester"}}`,
		"RepositoryInfo": `{"repository":{"id":"R1","name":"rocket","owner":{"login":"acme"},` +
			`"url":"https://github.com/acme/rocket","defaultBranchRef":{"name":"main"},"viewerPermission":"READ"}}`,
		"PullRequestList":         `{"repository":{"pullRequests":{"totalCount":2,"nodes":[` + pr + `,{"number":6}]}}}`,
		"PullRequestSearch":       `{"search":{"issueCount":1,"nodes":[` + pr + `]}}`,
		"PullRequestByNumber":     `{"repository":{"pullRequest":` + pr + `}}`,
		"PullRequestStatusChecks": `{"node":{` + checks + `}}`,
		"/pulls/7":                fuelDiff + docsDiff,
		"/pulls/7/comments": `[{"id":1,"user":{"login":"tester"},"path":"fuel tank.go","line":2,"body":"Why\nred?"},` +
			`{"id":2,"in_reply_to_id":1}]`,

		"IssueList":        `{"repository":{"hasIssuesEnabled":true,"issues":{"totalCount":1,"nodes":[` + issue + `]}}}`,
		"IssueSearch":      `{"repository":{"hasIssuesEnabled":true},"search":{"issueCount":1,"nodes":[` + issue + `]}}`,
		"CommentsForIssue": `{"node":{` + comments + `}}`,
		"IssueByNumber":    `{"repository":{"hasIssuesEnabled":true,"issue":` + issue + `}}`,

		"RepositoryReleaseList":  `{"repository":{"releases":{"nodes":[{"name":"One","tagName":"v1","isLatest":true}]}}}`,
		"RepositoryReleaseByTag": `{"repository":{"release":null}}`,
		"/releases":              `[{"id":8,"name":"One","tag_name":"v1","draft":false,"prerelease":false}]`,
		"/releases/latest":       `{"id":8}`,
		"/releases/tags/v1":      `{"name":"One","tag_name":"v1","body":"Lift-off","assets":[{"name":"rocket.zip"}]}`,

		"/actions/workflows":        `{"total_count":1,"workflows":[` + workflow + `]}`,
		"/actions/workflows/5":      workflow,
		"/actions/workflows/5/runs": runs,
		"/actions/runs":             runs,
		"/actions/runs/42":          run,
		"/actions/runs/42/jobs": `{"total_count":1,"jobs":[{"id":9,"name":"test","status":"completed",` +
			`"conclusion":"failure","steps":[` +
			`{"number":1,"name":"Set up","status":"completed","conclusion":"success"},` +
			`{"number":2,"name":"Go test","status":"completed","conclusion":"failure"}]}]}`,
	}
}
