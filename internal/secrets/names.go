package secrets

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// secretEndings end a word that names a secret, as in PGPASSWORD and accesstoken.
	secretEndings = []string{
		"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey",
		"credential", "credentials", "authorization", "cookie",
	}
	// secretWords name a secret only as a whole word: "pass" does, and "bypass" does not.
	secretWords = []string{"pass", "pw", "auth", "salt", "pepper", "pat", "psk", "dsn", "creds", "secrets", "sshpass"}
	// qualifiedWords name a secret only beside another word: PWD is a folder, and MYSQL_PWD a password.
	qualifiedWords = []string{"key", "keys", "pwd"}
	// harmlessWords, anywhere in a name, say that its key is not a secret one.
	harmlessWords = []string{"public", "publishable", "primary", "foreign", "sort", "cache", "partition", "idempotency"}
	// describingWords end a name that tells something about a secret, as TOKEN_FILE does.
	describingWords = []string{
		"file", "path", "dir", "url", "uri", "host", "port", "domain", "endpoint", "name", "user", "username", "id",
		"type", "mode", "method", "provider", "algorithm", "header", "prefix", "length", "size", "ttl", "timeout",
		"expiry", "expires", "expiration", "lifetime", "in", "enabled", "required", "stdin", "sock", "issuer",
		"audience", "region", "helper", "count", "limit", "rounds", "email", "seconds", "minutes", "days", "version",
	}
)

// IsSecretName reports whether a variable, flag or field of this name holds a secret, as DB_PASS and apiKey do.
func IsSecretName(name string) bool {
	words := splitWords(name)
	if len(words) == 0 || slices.Contains(describingWords, words[len(words)-1]) {
		return false
	}
	isHarmless := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(harmlessWords, word) })
	return slices.ContainsFunc(words, func(word string) bool {
		if slices.Contains(qualifiedWords, word) {
			return len(words) > 1 && !isHarmless
		}
		return slices.Contains(secretWords, word) ||
			slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// splitWords returns the words of a name in snake, kebab or camel case, in lower case.
func splitWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return strings.Fields(spaced.String())
}

// isPlaceholder reports whether a value stands in for a secret, or only switches something on or off.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	switch lower {
	case "", "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "0", "1", "changeme", "todo":
		return true
	}
	for _, start := range []string{"${", "$(", "{{", "your_", "your-", "xxx", "***", "...", maskStart} {
		if strings.HasPrefix(lower, start) {
			return true
		}
	}
	name, isReference := strings.CutPrefix(value, "$")
	return isReference && isVariableName(name) && (name == strings.ToUpper(name) || !strings.ContainsAny(name, digits)) ||
		value[0] == '<' && value[len(value)-1] == '>'
}

const digits = "0123456789"

// isDistinctive reports whether a value is unlikely to occur in text that has nothing to do with it.
// The password "postgres" is not.
func isDistinctive(value string) bool {
	hasDigit := strings.ContainsAny(value, digits)
	hasLetter := strings.ContainsFunc(value, unicode.IsLetter)
	isWord := !strings.ContainsFunc(value[min(1, len(value)):], func(r rune) bool { return !unicode.IsLower(r) })
	return len(value) >= 12 || len(value) >= 8 && !isWord || len(value) >= 6 && hasDigit && hasLetter
}

// looksRandom reports whether a value seems to be a generated key, whatever it is called.
func looksRandom(value string) bool {
	if len(value) < 24 || strings.ContainsAny(value, " .:,") || value[0] == '/' {
		return false
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		if isDigit(value[i]) != isDigit(value[i-1]) {
			changes++
		}
	}
	return changes >= 6 && value != strings.ToLower(value) && value != strings.ToUpper(value)
}

func isVariableName(name string) bool {
	for i := range len(name) {
		if !isAlphanumeric(name[i]) && name[i] != '_' {
			return false
		}
	}
	return name != "" && !isDigit(name[0])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
