package secrets

import (
	"strings"
	"sync"
)

// A finding is a secret in a text: its offsets, and what it is, such as "a GitHub token".
type finding struct {
	start, end int
	kind       string
}

// A tokenShape describes the tokens of one issuer.
type tokenShape struct {
	kind string
	// prefixes are separated by spaces. At least minLength letters, digits, "_", "-" or bytes of extra follow one.
	prefixes  string
	minLength int
	extra     string
}

var tokenShapes = []tokenShape{
	{"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 10, ""},
	{"a GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas-", 10, "."},
	{"a Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", 10, ""},
	{"a Slack webhook", "hooks.slack.com/services/ hooks.slack.com/workflows/", 20, "/"},
	{"a Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", 30, "/"},
	{"a Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 6, ""},
	{"a model provider's key", "sk-ant- sk-proj- sk-or- sk-svcacct-", 10, ""},
	{"a model provider's key", "sk- gsk_ xai- pplx- hf_ r8_", 20, ""},
	{"an AWS key", "AKIA ASIA ABIA ACCA", 16, ""},
	{"a Google key", "AIza GOCSPX- ya29.", 24, "."},
	{"a package registry's token", "npm_ pypi-AgE rubygems_ dckr_pat_ AKCp CLOJARS_", 24, ""},
	{"a SendGrid key", "SG.", 40, "."},
	{"a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", 32, ""},
	{"a Shopify token", "shpat_ shpca_ shppa_ shpss_", 24, ""},
	{"a Vault token", "hvs. hvb.", 24, ""},
	{"a Grafana token", "glsa_ glc_", 24, "+/="},
	{"a Sentry token", "sntrys_ sntryu_", 24, "+/="},
	{"a database service's token", "pscale_tkn_ pscale_pw_ sbp_ sb_secret_ dapi", 30, ""},
	{"a hosting service's token", "fo1_ fm2_ nfp_ HRKU- tskey- pul- dp.pt. dp.st.", 24, "."},
	{"a service's token", "lin_api_ ntn_ PMAK- ATATT3 sq0atp- sq0csp- xkeysib- NRAK- figd_ ops_eyJ", 20, "="},
	{"an age key", "AGE-SECRET-KEY-1", 40, ""},
	{"a signed token", "eyJ", 30, "."},
}

// shapesByStart lists, for each first byte, the shapes with a prefix that starts so, one prefix in each.
var shapesByStart = sync.OnceValue(func() (index *[256][]tokenShape) {
	index = new([256][]tokenShape)
	for _, shape := range tokenShapes {
		for prefix := range strings.FieldsSeq(shape.prefixes) {
			shape.prefixes = prefix
			index[prefix[0]] = append(index[prefix[0]], shape)
		}
	}
	return index
})

// findByShape returns the secrets that can be told without the words around them.
func findByShape(text string) []finding {
	return append(append(findTokens(text), findPrivateKeys(text)...), findInURLs(text)...)
}

func findTokens(text string) (found []finding) {
	index := shapesByStart()
	for i := 0; i < len(text); i++ {
		if i > 0 && isAlphanumeric(text[i-1]) {
			continue
		}
		for _, shape := range index[text[i]] {
			if length := shape.match(text[i:]); length > 0 {
				found = append(found, finding{i, i + length, shape.kind})
				i += length - 1
				break
			}
		}
	}
	return found
}

// maxToken bounds the search for a token's end.
const maxToken = 8 << 10

// match returns the length of the token at the start of text, or 0.
func (shape tokenShape) match(text string) int {
	rest, ok := strings.CutPrefix(text, shape.prefixes)
	if !ok {
		return 0
	}
	n := 0
	for n < min(len(rest), maxToken) && (isAlphanumeric(rest[n]) || strings.IndexByte("_-"+shape.extra, rest[n]) >= 0) {
		n++
	}
	body := strings.TrimRight(rest[:n], ".")
	// Words that are joined to a prefix, as in npm_config_registry_for_scope, are a name.
	isName := strings.ContainsAny(body, "_-.") && !strings.ContainsAny(body, digits) &&
		(body == strings.ToLower(body) || body == strings.ToUpper(body))
	isUnsigned := shape.prefixes == "eyJ" && strings.Count(body, ".") < 2
	if len(body) < shape.minLength || isName || isUnsigned {
		return 0
	}
	return len(shape.prefixes) + len(body)
}

// findPrivateKeys finds the bodies of keys in PEM form, also inside a quoted string.
func findPrivateKeys(text string) (found []finding) {
	for at := 0; ; {
		begin := strings.Index(text[at:], "-----BEGIN ")
		if begin < 0 {
			return found
		}
		at += begin + len("-----BEGIN ")
		label, _, closed := strings.Cut(text[at:min(len(text), at+60)], "-----")
		if !closed || !strings.Contains(label, "PRIVATE KEY") {
			continue
		}
		at += len(label) + len("-----")
		body, _, _ := strings.Cut(text[at:], "-----")
		// Code that only names the first line goes on with a quote.
		if start := strings.TrimLeft(strings.TrimPrefix(body, `\n`), " \t\r\n"); len(start) >= 8 && start != body &&
			isAlphanumeric(start[0]) {
			found = append(found, finding{at, at + len(body), "a private key"})
		}
	}
}

// findInURLs finds the password of each URL, or the token that stands in place of its user.
func findInURLs(text string) (found []finding) {
	for at := 0; ; {
		scheme := strings.Index(text[at:], "://")
		if scheme < 0 {
			return found
		}
		at += scheme + len("://")
		authority := text[at:]
		if end := strings.IndexAny(authority, "/ \t\r\n\"'`<>"); end >= 0 {
			authority = authority[:end]
		}
		userInfo := authority[:max(0, strings.LastIndexByte(authority, '@'))]
		user, password, _ := strings.Cut(userInfo, ":")
		isToken := len(user) >= 20 && strings.ContainsAny(user, digits) && !strings.ContainsAny(user, ".$")
		switch {
		case isToken:
			found = append(found, finding{at, at + len(userInfo), "a token in a URL"})
		case !isPlaceholder(password):
			found = append(found, finding{at + len(user) + 1, at + len(userInfo), "a password in a URL"})
		}
	}
}
