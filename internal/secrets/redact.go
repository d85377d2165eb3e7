package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden takes the place of a secret that was told by its looks.
const Hidden = "***"

// valuePattern matches one value of a command or a setting, with its quotes.
const valuePattern = `("(?:[^"\\]|\\.)*"|'[^']*'|\\"[^"]*\\"|(?:[^\s"'&;|\\]|\\[^"])+)`

var (
	// assignedName matches a name that a value follows: NAME=, "name": or --name and a space.
	assignedName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w.-]+)\\?["']?(?:=|[ \t]+=[ \t]+|:[ \t]*)|(\B--?[\w-]+|\bset [\w./:-]+)[ \t]+`)
	})
	leadingValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + valuePattern) })
	// commandSecret matches the places where common programs take a secret under no telling name. The one group
	// that takes part in a match is the secret.
	commandSecret = sync.OnceValue(func() *regexp.Regexp {
		const sameCommand = `\b[^|;&\n]*?\s`
		const userFlag = `\s(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user|--auth|-a)[ =]?`
		return regexp.MustCompile(strings.Join([]string{
			`(?i:\b(?:bearer|basic|authorization: *\w+) +)([\w.+/=~-]{6,})`,
			`(?i:\bcookie: *)([^"'\n]+)`,
			`\b(?:curl|https?|xh)\b(?:[^\n]|\\\n)*?` + userFlag +
				`(?:"[^":]*:([^"]+)"|'[^':]*:([^']+)'|[^\s:"']*:` + valuePattern + `)`,
			`\b(?:mysql\w*|mariadb[\w-]*|7z)` + sameCommand + `-p` + valuePattern,
			`\b(?:sshpass|login|mongo\w*)` + sameCommand + `-p ?` + valuePattern,
			`\bredis-cli` + sameCommand + `-a ` + valuePattern,
			`\b(?:sqlcmd|zip|unzip)` + sameCommand + `-P ?` + valuePattern,
			`\bsecret set` + sameCommand + `(?:-b|--body)[ =]?` + valuePattern,
			`\b(?:echo|printf) +(?:-n +)?` + valuePattern + ` *\|[^|;&\n]*(?:-stdin|--with-token|sudo -S|chpasswd)`,
			`(?i:\b(?:password|identified by) +)('[^']*')`,
		}, "|"))
	})
)

// Redact returns text, such as a command, with each thing that looks like a secret replaced by [Hidden].
func Redact(text string) string {
	if len(text) < len("pw=x") {
		return text
	}
	found := findByShape(text)
	if strings.ContainsAny(text, " =:") {
		found = slices.Concat(found, findInCommands(text), findByName(text))
	}
	slices.SortFunc(found, func(a, b finding) int { return a.start - b.start })
	var redacted strings.Builder
	done := 0
	for _, f := range found {
		if f.start > done || redacted.Len() == 0 {
			redacted.WriteString(text[done:f.start] + Hidden)
		}
		done = max(done, f.end)
	}
	return redacted.String() + text[done:]
}

// RedactValueOf is [Redact] for the argument that follows a flag, when the program is not known.
func RedactValueOf(flag, value string) string {
	user, _, hasPassword := strings.Cut(value, ":")
	switch {
	case IsSecretName(flag) && !strings.HasPrefix(value, "-"):
		return Hidden
	case hasPassword && (flag == "-u" || flag == "--user"):
		return user + ":" + Hidden
	}
	return Redact(value)
}

// findByName finds the values that are given to the names of secrets.
func findByName(text string) (found []finding) {
	for _, match := range assignedName().FindAllStringSubmatchIndex(text, -1) {
		isFlag := match[2] < 0
		name := text[max(match[2], match[4]):max(match[3], match[5])]
		if !IsSecretName(name) {
			continue
		}
		value := leadingValue().FindString(text[match[1]:])
		isScheme := strings.EqualFold(value, "bearer") || strings.EqualFold(value, "basic")
		if value == "" || isScheme || isFlag && value[0] == '-' || value[0] == ':' {
			continue
		}
		if f, ok := unquoted(text, match[1], match[1]+len(value), "the value of "+name); ok {
			found = append(found, f)
		}
	}
	return found
}

func findInCommands(text string) (found []finding) {
	for _, match := range commandSecret().FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(match); i += 2 {
			if match[i] < 0 {
				continue
			}
			if f, ok := unquoted(text, match[i], match[i+1], "a password"); ok {
				found = append(found, f)
			}
		}
	}
	return found
}

// unquoted returns the finding for a value without its quotes, unless the value is a placeholder.
func unquoted(text string, start, end int, kind string) (finding, bool) {
	for _, quote := range []string{`"`, `'`, `\"`} {
		value := text[start:end]
		if len(value) >= 2*len(quote) && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			start, end = start+len(quote), end-len(quote)
			break
		}
	}
	return finding{start, end, kind}, !isPlaceholder(text[start:end])
}
