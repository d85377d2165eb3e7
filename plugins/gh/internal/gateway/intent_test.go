package gateway

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// summary returns an intent in a few words.
func summary(wants intent) string {
	if wants.fault != "" {
		return "refused"
	}
	words := []string{[]string{"reads", "posts", "changes"}[wants.effect]}
	words = append(words, slices.Sorted(slices.Values(append(wants.repos, wants.nodes...)))...)
	if wants.unbounded {
		words = append(words, "and more")
	}
	return strings.Join(words, " ")
}

func TestTheIntentOfARESTRequest(t *testing.T) {
	for request, want := range map[string]string{
		"GET /repos/a/b/pulls/7/comments?page=2":           "reads a/b",
		"GET /repositories/77/issues":                      "reads 77",
		"GET /user":                                        "reads",
		"GET /user/repos":                                  "reads and more",
		"GET /repos/a/b/../c/issues":                       "refused",
		"GET /repos/a/b/x%2F%252E%252E%2Fc":                "refused",
		"GET /repos/a/b%2Fc/issues":                        "reads and more",
		"GET /search/issues?q=(+x+OR+y+)+repo:a/b":         "reads a/b",
		"GET /search/issues?q=repo:a/b+OR+x":               "reads and more",
		"GET /search/issues?q=-repo:a/b":                   "reads and more",
		"GET /search/issues?q=%22x+repo:a/b+%22":           "reads and more",
		"GET /search/issues?q=repo:a/b+ORG:c":              "reads and more",
		"GET /search/issues?q=repo:a/b&q=x":                "reads and more",
		"POST /repos/a/b/pulls/7/comments/1/replies":       "posts a/b",
		"POST /repos/a/b/pulls/7/comments/1":               "posts a/b",
		"POST /repos/a/b/pulls/comments/1/replies":         "posts a/b",
		"POST /repos/a/b/issues/7/comments?_method=DELETE": "refused",
		"DELETE /repos/a/b/issues/comments/1":              "changes a/b",
		"DELETE /repos/a/b/issues/1/labels/bug":            "posts a/b",
		"PATCH /repos/a/b/git/refs/heads/main":             "changes a/b",
		"DELETE /repos/a/b":                                "changes a/b",
		"POST /gists":                                      "changes and more",
	} {
		method, address, _ := strings.Cut(request, " ")
		path, query, _ := strings.Cut(address, "?")
		if got := summary(restIntent(method, path, query, nil)); got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}

const inAB = `repository(owner: "a", name: "b")`

var queries = map[string]string{
	`{` + inAB + `{pullRequest{reviewThreads{nodes{id comments{nodes{body author{login}}}}}}}}`: "reads a/b",

	`query($o: String = "c", $id: ID){x: repository(owner: $o, name: "d"){id} node(id: $id){id}}`: "reads N1 c/d",
	`{` + inAB + `{owner{repositories{nodes{name}}}}}`:                                            "reads a/b and more",
	`{` + inAB + `{parent{object(expression: "HEAD:x"){id}}}}`:                                    "reads a/b and more",
	`{` + inAB + `{...F}} fragment F on Repository{parent{...G}} fragment G on R{...F issues{x}}`: "reads a/b and more",
	`{` + inAB + `{tempCloneToken}}`:                                                              "reads a/b and more",
	`{viewer{login} __type(name: "X"){fields{name}}}`:                                             "reads",
	`{viewer{gists{nodes{name}}}}`:                                                                "reads and more",
	`{resource(url: "x"){url}}`:                                                                   "reads and more",
	`{node(id: 5){id}}`:                                                                           "reads and more",
	`mutation($id: ID!){resolveReviewThread(input: {threadId: $id}){thread{id}}}`:                 "posts N1",
	`query A{viewer{id}} mutation B{...M} fragment M on Mutation{deleteRef(input: {refId: "R"})}`: "changes R",
	`{unclosed`: "refused",
}

func TestTheIntentOfAGraphQLRequest(t *testing.T) {
	for query, want := range queries {
		body, _ := json.Marshal(graphQLRequest{Query: query, Variables: map[string]any{"id": "N1"}})
		if wants, _ := graphQLIntent(body); summary(wants) != want {
			t.Errorf("%s: got %q, want %q", query, summary(wants), want)
		}
	}
}

// What is sent on must have the intent that was judged.
func FuzzGraphQL(f *testing.F) {
	for query := range queries {
		f.Add(fmt.Appendf(nil, `{"query":"{viewer{id}}","QUERY":%q,"variables":{"id":[{"id":"N"}]}}`, query))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		judged, sent := graphQLIntent(body)
		if again, _ := graphQLIntent(sent); summary(again) != summary(judged) {
			t.Errorf("%s became %s", summary(judged), summary(again))
		}
	})
}
