package secrets

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	// FileGlobs match the files that are secret by their names alone. They are separated by white space.
	FileGlobs = `.env .env.* *.env .env-* .envrc .dev.vars .netrc _netrc .npmrc .pypirc .dockercfg .pgpass .my.cnf
		.htpasswd .git-credentials .s3cfg .boto .vault-token .vault_pass* .terraformrc **/.docker/config.json
		credentials credentials.toml credentials.json credentials.tfrc.json client_secret*.json service-account*.json
		secret.toml secrets.toml secret.yaml secrets.yaml secret.yml secrets.yml secret.json secrets.json
		terraform.tfvars terraform.tfvars.json *.auto.tfvars *.auto.tfvars.json *.tfstate *.tfstate.* *.tfplan
		kubeconfig *.kubeconfig **/.kube/config id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk
		*.pem *.key *.p12 *.pfx *.jks *.keystore *.p8 *.ppk *.asc *.gpg *.kdbx *.keytab *.ovpn`
	// TemplateGlobs match those among them that show which settings there are, and hold no real value.
	TemplateGlobs = ".env.example .env.sample .env.template .env.dist .env.defaults .env.*.example " +
		"example.env sample.env template.env"
)

// settingsEndings end the names of files in which a value after a secret's name is the secret, and not code.
var settingsEndings = []string{
	"", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".config", ".properties", ".tfvars", ".txt", ".sh",
	".local", ".bak", ".backup", ".old", ".orig", ".example", ".sample", ".template",
}

// InFile says what secret the content of the file at name holds, as in "a private key, at line 3", or returns "".
// It passes over placeholders and simple passwords such as "postgres".
func InFile(name, content string) string {
	switch {
	case strings.HasPrefix(content, "PuTTY-User-Key-File-"):
		return "a private key"
	case strings.Contains(content, `"terraform_version"`) && strings.Contains(content, `"lineage"`) && content[0] == '{':
		return "Terraform's state"
	}
	isReal := func(f finding) bool {
		value := content[f.start:f.end]
		return isDistinctive(value) && !strings.HasSuffix(value, "EXAMPLE") && !strings.Contains(value, "xxxxxx")
	}
	found := findByShape(content)
	base := strings.TrimPrefix(path.Base(name), ".")
	if !slices.ContainsFunc(found, isReal) && slices.Contains(settingsEndings, path.Ext(base)) {
		found = findInSettings(content)
	}
	if i := slices.IndexFunc(found, isReal); i >= 0 {
		return fmt.Sprintf("%s, at line %d", found[i].kind, 1+strings.Count(content[:found[i].start], "\n"))
	}
	return ""
}

// findInSettings finds the values of secrets' names that are neither prose, a path nor a version.
func findInSettings(content string) (found []finding) {
	if strings.Contains(content, "\x00") {
		return nil
	}
	offset := 0
	for line := range strings.Lines(content) {
		if mayNameSecret(line) {
			for _, f := range findByName(line) {
				value := line[f.start:f.end]
				isMixed := strings.ContainsAny(value, digits) && strings.ToLower(value) != strings.ToUpper(value)
				if isMixed && !strings.ContainsAny(value, " ({") && !strings.ContainsAny(value[:1], "/.^~>") &&
					strings.Count(value, ".") < 2 {
					found = append(found, finding{offset + f.start, offset + f.end, f.kind})
				}
			}
		}
		offset += len(line)
	}
	return found
}

// mayNameSecret spares most lines the search for names.
func mayNameSecret(line string) bool {
	line = strings.ToLower(line)
	occurs := func(word string) bool { return strings.Contains(line, word) }
	return slices.ContainsFunc([]string{"pass", "pw", "secret", "token", "key", "auth", "cred", "salt"}, occurs)
}

// WithoutCredentials returns one of git's own text files, such as its config or a reflog, with no user and password in
// any URL that has a secret there. If isConfig, a setting that holds any other secret is left out.
func WithoutCredentials(content string, isConfig bool) string {
	var clean strings.Builder
	for line := range strings.Lines(content) {
		for _, f := range slices.Backward(findInURLs(line)) {
			userStart := strings.LastIndex(line[:f.start], "://") + len("://")
			line = line[:userStart] + line[f.end+len("@"):]
		}
		name, value, isSetting := strings.Cut(strings.TrimSpace(line), "=")
		switch {
		case !isConfig || !isSetting || strings.HasPrefix(name, "["):
			for _, f := range slices.Backward(findTokens(line)) {
				// Elsewhere, what looks like a token can be the name of a branch.
				if strings.HasPrefix(line, "[url") || strings.HasPrefix(line[f.end:], "@") {
					line = line[:f.start] + Hidden + line[f.end:]
				}
			}
		case isSecretSetting(strings.TrimSpace(name), strings.TrimSpace(value)):
			continue
		}
		clean.WriteString(line)
	}
	return clean.String()
}

func isSecretSetting(name, value string) bool {
	switch strings.ToLower(name) {
	case "signingkey", "merge", "fetch", "push", "remote":
		return false // these name a key or a branch
	}
	return IsSecretName(name) && !isPlaceholder(value) || Redact(value) != value
}
