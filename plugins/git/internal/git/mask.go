package git

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// A password may hold any character, and a token may stand alone as the user.
	userInfo = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`[\w+.-]+://(?:[^/\s:]*:\S*|[^/\s]*)@`) },
	)
	queryValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s?]*\?)[^\s'"]+`) })
)

// Mask hides the credentials of every URL in text: its user information, and
// its query. The bare user name of an ssh URL is no secret, and stays.
func Mask(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	text = userInfo().ReplaceAllStringFunc(text, func(match string) string {
		scheme, user, _ := strings.Cut(match, "://")
		if strings.Contains(scheme, "ssh") && !strings.Contains(user, ":") {
			return match
		}
		return scheme + "://***@"
	})
	return queryValue().ReplaceAllString(text, "${1}***")
}
