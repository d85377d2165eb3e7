package gateway

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/sdk/clip"
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	inRepository = pattern(`^/(?:repos/([\w.-]+/[\w.-]+)|repositories/(\d+))(/.*)?$`)
	// publicPaths tell nothing of any private repository.
	publicPaths = pattern(`^/?$|^/(user|users/[\w-]+|rate_limit|meta|zen|emojis|versions)$|` +
		`^/(licenses|gitignore|advisories|codes_of_conduct)(/|$)`)
	// postPaths start at a repository, and postDeletions are those of them at which a DELETE loses no text.
	// They take in two paths of a reply that agents often try and GitHub lacks, so that its answer corrects them.
	postPaths = pattern(`^/(issues(/\d+(/(comments|labels|assignees|reactions))?)?|` +
		`(issues|pulls)/comments/\d+(/reactions|/replies)?|commits/\w+/comments|` +
		`pulls(/\d+(/(comments(/\d+(/replies)?)?|requested_reviewers|reviews(/\d+(/events)?)?))?)?)$`)
	postDeletions = pattern(`^/(issues/\d+/(labels/[^/]+|assignees)|pulls/\d+/requested_reviewers)$`)
)

// maxShown bounds what a person is shown of a body.
const maxShown = 4000

// restIntent reads a request of the REST API. path is escaped.
func restIntent(method, path, rawQuery string, body []byte) intent {
	query, err := url.ParseQuery(rawQuery)
	if err != nil || query.Has("_method") || leadsElsewhere(path) {
		return intent{fault: "the address of the request is not a plain one: " + path + "?" + rawQuery}
	}
	wants := intent{effect: changes}
	if method == http.MethodGet || method == http.MethodHead || method == http.MethodPost && path == "/markdown" {
		// A yes holds for every page.
		wants.effect, body = reads, nil
		query.Del("page")
	}
	if len(body) > maxShown {
		body = fmt.Appendf(nil, "%s (%d bytes with the SHA-256 %x)",
			clip.Line(string(body), maxShown), len(body), sha256.Sum256(body))
	}
	address := strings.TrimSuffix(path+"?"+query.Encode(), "?")
	wants.text = strings.TrimSpace(method + " " + address + " " + string(body))

	switch match := inRepository().FindStringSubmatch(path); {
	case match != nil:
		wants.repos = []string{match[1] + match[2]}
		known := postPaths()
		if method == http.MethodDelete {
			known = postDeletions()
		}
		if wants.effect == changes && known.MatchString(match[3]) {
			wants.effect = posts
		}
	case slices.Contains([]string{"/search/issues", "/search/code", "/search/commits"}, path) && len(query["q"]) == 1:
		wants.repos = searchedRepositories(query.Get("q"))
		wants.unbounded = wants.repos == nil
	default:
		wants.unbounded = !publicPaths().MatchString(path)
	}
	return wants
}

// leadsElsewhere reports whether a server might take an escaped path for another.
func leadsElsewhere(path string) bool {
	for range 3 {
		plain, err := url.PathUnescape(path)
		if err != nil {
			break
		}
		path = plain
	}
	parts := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`/\;`, r) })
	return slices.Contains(parts, "..") || slices.Contains(parts, ".")
}

var (
	searchWord = pattern(`(?:[^\s"()]|"[^"]*")+|[()"]`)
	scopeWord  = pattern(`(?i)(^|\W)(repo|org|user|owner|enterprise):`)
	oneRepo    = pattern(`^repo:([\w.-]+/[\w.-]+)$`)
)

// searchedRepositories returns those to which a search keeps, or nil if it may go beyond them.
func searchedRepositories(search string) (repos []string) {
	depth := 0
	for _, word := range searchWord().FindAllString(search, -1) {
		switch match := oneRepo().FindStringSubmatch(word); {
		case word == "(":
			depth++
		case word == ")" && depth > 0:
			depth--
		case match != nil && depth == 0:
			repos = append(repos, match[1])
		case word == ")", word == `"`, strings.Contains(word, `\`), scopeWord().MatchString(word),
			depth == 0 && (word == "OR" || word == "NOT"):
			return nil
		}
	}
	return repos
}
