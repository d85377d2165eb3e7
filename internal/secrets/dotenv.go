package secrets

import (
	"net/url"
	"path"
	"strings"
)

// IsEnvFile reports whether a file of this name holds variables, as .env, .env.local and prod.env do.
func IsEnvFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") ||
		name == ".envrc" || name == ".dev.vars"
}

func isTemplate(name string) bool {
	for glob := range strings.FieldsSeq(TemplateGlobs) {
		if matched, _ := path.Match(glob, name); matched {
			return true
		}
	}
	return false
}

// A variable is one assignment in a .env file.
type variable struct {
	name string
	// lead is the text from the name up to the value, with any opening quote.
	lead string
	// written is the value as the file has it, without quotes.
	written string
}

// parseEnv reads the assignments of a .env file, those that are commented out too.
func parseEnv(text string) (variables []variable) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		start := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(line, "# \t"), "export "), " \t")
		separator := strings.IndexAny(start, "=:")
		name := strings.TrimRight(start[:max(separator, 0)], " \t")
		isComment := strings.HasPrefix(strings.TrimSpace(line), "#")
		if !isVariableName(strings.NewReplacer(".", "_", "-", "_").Replace(name)) || isComment && start[separator] == ':' {
			text = rest
			continue
		}
		value := strings.TrimLeft(start[separator+1:], " \t")
		v := variable{name: name, lead: start[:len(start)-len(value)]}
		onward := text[len(line)-len(value):]
		if isComment {
			onward = value
		}
		if end := closingQuote(onward); end > 0 {
			v.lead, v.written = v.lead+onward[:1], onward[1:end]
			if !isComment {
				_, rest, _ = strings.Cut(onward[end:], "\n")
			}
		} else {
			value, _, _ = strings.Cut(value, " #")
			v.written = strings.TrimSpace(value)
		}
		variables, text = append(variables, v), rest
	}
	return variables
}

// closingQuote returns the offset of the quote that closes the one at the start of text, or 0.
func closingQuote(text string) int {
	if text == "" || !strings.Contains("\"'`", text[:1]) {
		return 0
	}
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return 0
}

// needles returns the texts that would give the variable's secret away. It returns none if it holds no secret.
func (v variable) needles() (needles []needle) {
	add := func(before, value, after string) {
		needles = append(needles, needle{text: before + value + after, mask: before + maskOf(v.name) + after})
	}
	if !IsSecretName(v.name) && !looksRandom(v.written) {
		// Of a URL, only the password is secret.
		for _, f := range append(findByShape(v.written), findByName(v.written)...) {
			if part := v.written[f.start:f.end]; isDistinctive(part) {
				for _, form := range formsOf(part) {
					add("", form, "")
				}
			} else {
				add(v.written[:f.start], part, v.written[f.end:min(f.end+1, len(v.written))])
			}
		}
		return needles
	}
	switch {
	case isPlaceholder(v.written) || isPath(v.written):
	case isDistinctive(v.written):
		for _, form := range formsOf(v.written) {
			add("", form, "")
		}
	default:
		add(v.lead, v.written, "")
		add(v.name+"=", v.written, "")
	}
	return needles
}

// isPath reports whether a value names the file that holds a secret.
func isPath(value string) bool {
	return strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") ||
		strings.HasPrefix(value, "/") && strings.Contains(value, ".") && strings.Count(value, "/") > 1
}

// formsOf returns a value as it is written, as programs get it, and as a URL has it. A value of several lines is
// given line by line, since tools number lines and show some of them.
func formsOf(written string) (forms []string) {
	unescaped := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$").Replace(written)
	if !strings.Contains(written, "\n") {
		decoded, _ := url.PathUnescape(written)
		forms = append(forms, written, url.QueryEscape(written))
		if isDistinctive(decoded) {
			forms = append(forms, decoded)
		}
	}
	for line := range strings.Lines(unescaped) {
		if line = strings.TrimSpace(line); isDistinctive(line) && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}
