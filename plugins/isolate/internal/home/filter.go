package home

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/internal/secrets"
)

// withheldKeys are settings that name the user's caches, proxy or identity. A word stands for each key that has it.
var withheldKeys = strings.Fields(`proxy cache gomodcache gopath gobin gotmpdir prefix store-dir globalfolder
	username email certfile keyfile`)

// filterLines drops the comments, and the settings that hold a secret or that must not apply inside. A setting goes
// with the lines that continue it. It reads INI, TOML, YAML and properties files alike.
func filterLines(text string) string {
	var kept strings.Builder
	var open continuation
	var isDropping, inEnv bool
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if open.covers(line) {
			if !isDropping {
				kept.WriteString(secrets.Redact(secrets.WithoutCredentials(line, false)))
			}
			continue
		}
		if trimmed == "" || strings.ContainsAny(trimmed[:1], "#;") {
			continue
		}
		if trimmed[0] == '[' {
			inEnv = trimmed == "[env]" // variables are granted by name, and not through a tool's settings
		}
		line = secrets.WithoutCredentials(line, false)
		isDropping = inEnv || isWithheld(keyOf(trimmed)) || secrets.Redact(line) != line
		open = continuationOf(line, isDropping)
		if !isDropping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// keyOf returns the key of a setting. For npm's "//host/:_authToken=…" that is the part after the host.
func keyOf(line string) string {
	if strings.HasPrefix(strings.TrimPrefix(line, `"`), "//") {
		key, _, _ := strings.Cut(strings.Fields(line)[0], "=")
		return strings.Trim(key[strings.LastIndexByte(key, ':')+1:], `"`)
	}
	end := strings.IndexAny(line, "=: \t")
	if end < 0 || line[0] == '[' {
		return ""
	}
	return strings.Trim(line[:end], `"'`)
}

func isWithheld(key string) bool {
	lower := strings.ToLower(key)
	has := func(word string) bool { return strings.Contains(lower, word) }
	return secrets.IsSecretName(key) || lower == "key" || lower == "cert" ||
		slices.ContainsFunc(withheldKeys, has) && lower != "goproxy" && lower != "gonoproxy"
}

// A continuation knows which lines belong to the setting before them.
type continuation struct {
	// closer ends a value that runs over several lines.
	closer string
	// afterBackslash means that the last line ended with one.
	afterBackslash bool
	// isBlock means that lines which are indented by more than indent belong to it.
	isBlock bool
	indent  int
}

func continuationOf(line string, isBlock bool) continuation {
	trimmed := strings.TrimSpace(line)
	c := continuation{isBlock: isBlock, indent: indentOf(line), afterBackslash: strings.HasSuffix(trimmed, `\`)}
	for _, quotes := range []string{`"""`, "'''"} {
		if strings.Count(line, quotes) == 1 {
			c.closer = quotes
		}
	}
	if strings.HasSuffix(trimmed, "[") {
		c.closer = "]"
	}
	return c
}

func (c *continuation) covers(line string) bool {
	switch {
	case c.closer != "":
		if strings.Contains(line, c.closer) {
			c.closer = ""
		}
	case c.afterBackslash:
		c.afterBackslash = strings.HasSuffix(strings.TrimSpace(line), `\`)
	default:
		return c.isBlock && indentOf(line) > c.indent
	}
	return true
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// filterMaven drops the comments, the logins, the proxies, the place of the repository, and properties that are secret.
func filterMaven(text string) string {
	sections := regexp.MustCompile(`(?s)<!--.*?-->|<servers\b.*</servers>|<proxies\b.*</proxies>|` +
		`<localRepository>.*?</localRepository>`)
	element := regexp.MustCompile(`<([\w.-]+)>(?:[^<]|<!\[CDATA\[.*?\]\]>)*</[\w.-]+>`)
	return element.ReplaceAllStringFunc(sections.ReplaceAllString(text, ""), func(whole string) string {
		name, _, _ := strings.Cut(whole[1:], ">")
		whole = secrets.WithoutCredentials(whole, false)
		if secrets.IsSecretName(name) || secrets.Redact(whole) != whole {
			return ""
		}
		return whole
	})
}
