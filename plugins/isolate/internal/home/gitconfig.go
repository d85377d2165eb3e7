package home

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// withheldGitKeys start the keys that sign, log in or include. The keys and helpers that they need are hidden.
var withheldGitKeys = strings.Fields(`credential. include. includeif. gpg. commit.gpgsign tag.gpgsign user.signingkey
	sendemail. core.sshcommand core.askpass core.fsmonitor core.hookspath http.proxy maintenance.`)

// copyGitConfig writes the user's git config as one file, with the includes that apply in the checkout top.
func (h *Home) copyGitConfig(top string) {
	const name, included = ".gitconfig", "files that .gitconfig includes"
	main := []string{h.user.Path(".config/git/config"), h.user.Path(name)}
	if chosen := os.Getenv("GIT_CONFIG_GLOBAL"); chosen != "" {
		main = []string{chosen}
	}
	sources := append(slices.Clone(main), strings.FieldsFunc(h.record.Stamps[included], isNewline)...)
	if info, err := h.root.Lstat(name); !h.changed(name, sources...) && err == nil && info.Mode().IsRegular() {
		return
	}
	var text strings.Builder
	var origins []string
	for _, setting := range readGitConfig(top, main) {
		if !slices.Contains(origins, setting.origin) {
			origins = append(origins, setting.origin)
		}
		if key := setting.key; key == "core.excludesfile" || key == "core.attributesfile" {
			copied := ".config/git/" + strings.TrimPrefix(key, "core.")
			source := roots.Abs(h.user.Home, setting.value)
			_ = h.write(copied, strings.NewReader(readFile(source)), 0o600)
			origins, setting.value = append(origins, source), h.Path(copied)
		}
		text.WriteString(setting.text())
	}
	h.record.Stamps[included] = strings.Join(origins, "\n")
	h.changed(name, append(main, origins...)...)
	_ = h.write(name, strings.NewReader(text.String()), 0o600)
}

func isNewline(r rune) bool { return r == '\n' }

type gitSetting struct{ origin, key, value string }

func readGitConfig(top string, files []string) (settings []gitSetting) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	for _, file := range slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !exists(path) }) {
		git := proc.Git(top, "config", "--file", file, "--includes", "--show-origin", "--null", "--list")
		cmd := exec.CommandContext(ctx, git.Argv[0], git.Argv[1:]...)
		cmd.Dir, cmd.Env = git.Dir, git.Env
		out, _ := cmd.Output() // without git, nothing needs the file
		fields := strings.Split(string(out), "\x00")
		for i := 0; i+1 < len(fields); i += 2 {
			key, value, hasValue := strings.Cut(fields[i+1], "\n")
			if !hasValue {
				value = "true"
			}
			settings = append(settings, gitSetting{strings.TrimPrefix(fields[i], "file:"), key, value})
		}
	}
	return settings
}

// text returns the setting as a section of its own, or "" if it is withheld.
func (s gitSetting) text() string {
	starts := func(prefix string) bool { return strings.HasPrefix(s.key, prefix) }
	first, last := strings.IndexByte(s.key, '.'), strings.LastIndexByte(s.key, '.')
	name, whole := s.key[last+1:], s.key+" "+s.value
	if first < 0 || slices.ContainsFunc(withheldGitKeys, starts) || secrets.IsSecretName(name) || name == "extraheader" ||
		secrets.Redact(whole) != whole {
		return ""
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	section := s.key[:first]
	if last > first {
		section += ` "` + escape(s.key[first+1:last]) + `"`
	}
	return "[" + section + "]\n\t" + name + ` = "` + escape(s.value) + "\"\n"
}
