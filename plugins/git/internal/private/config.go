package private

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/gitconfig"
	"github.com/lds/lds/sdk/claims"
)

// settings are the values of each key of a config.
type settings map[string][]string

// withheldKeys begin the keys that log in, or that name what confined programs cannot use.
var withheldKeys = strings.Fields(`credential. include. includeif. gpg. http. sendemail. core.sshcommand core.askpass
	core.fsmonitor core.worktree extensions.refstorage extensions.worktreeconfig`)

// keysOfAnyScope are taken from the user's own config too, which confined programs get without them.
var keysOfAnyScope = strings.Fields("core.hookspath commit.gpgsign tag.gpgsign tag.forcesignannotated")

// settingsForMine returns the config that the private side is to have.
func (m *merge) settingsForMine() settings {
	given := settings{}
	for _, s := range m.config.Settings {
		isWithheld := slices.ContainsFunc(withheldKeys, func(prefix string) bool { return strings.HasPrefix(s.Key, prefix) })
		if isWithheld || s.Scope != "local" && s.Scope != "worktree" && !slices.Contains(keysOfAnyScope, s.Key) {
			continue
		}
		_, _, variable := splitKey(s.Key)
		if value := withoutLogin(s.Value); git.Mask(s.Key) == s.Key && !secrets.IsSecretName(variable) {
			given[s.Key] = append(given[s.Key], value)
		}
	}
	if m.config.Get("core.worktree") != "" {
		given["core.worktree"] = []string{m.Path}
	}
	for remote := range m.config.Sections("remote", "url") {
		given["remote."+remote+".vcs"] = []string{"lds"}
	}
	maps.Copy(given, settings{
		// The merge reads an index that is whole, and the real repository looks after the objects.
		"core.splitindex": {"false"}, "index.sparse": {"false"}, "gc.auto": {"0"}, "maintenance.auto": {"false"},
		"gpg.format": {"openpgp"}, "gpg.program": {m.folder.Signer},
		"alias.remote-lds": {"!" + shellquote.Word(m.folder.RemoteHelper)},
	})
	return given
}

// withoutLogin takes the password, or the token, out of a URL.
func withoutLogin(value string) string {
	if git.Mask(value) == value {
		return value
	}
	parsed, err := url.Parse(value)
	if err != nil || parsed.Host == "" {
		return git.Mask(value)
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}

func splitKey(key string) (section, name, variable string) {
	section, rest, _ := strings.Cut(key, ".")
	dot := strings.LastIndexByte(rest, '.')
	return section, rest[:max(dot, 0)], rest[dot+1:]
}

func (s settings) text() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	last := ""
	for _, key := range slices.Sorted(maps.Keys(s)) {
		section, name, variable := splitKey(key)
		if name != "" {
			section += ` "` + escape(name) + `"`
		}
		if section != last {
			text.WriteString("[" + section + "]\n")
		}
		last = section
		for _, value := range s[key] {
			text.WriteString("\t" + variable + ` = "` + escape(value) + "\"\n")
		}
	}
	return text.String()
}

// listConfig has git read a config as text, which follows no include.
var listConfig = []string{"config", "--file", "-", "--no-includes", "--list", "-z"}

func (m *merge) parseConfig(text string) (settings, error) {
	if text == "" {
		return settings{}, nil
	}
	listing, err := m.git(text, listConfig...)
	return parseSettings(listing), err
}

func parseSettings(listing string) settings {
	parsed := settings{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		if key, value := gitconfig.SplitEntry(entry); key != "" {
			parsed[key] = append(parsed[key], value)
		}
	}
	return parsed
}

// changedKeys returns the keys whose values differ.
func changedKeys(a, b settings) []string {
	keys := git.Union(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Equal(a[key], b[key]) })
}

// mergeConfig brings every real change to the private side, and upstreams and new submodules to the real one.
func (m *merge) mergeConfig() error {
	text, given := m.mine.read("config"), m.settingsForMine()
	if text == m.agreed.MyConfig && len(changedKeys(given, m.agreed.RealConfig)) == 0 {
		return nil
	}
	if text != m.agreed.MyConfig && m.leave() {
		return nil
	}
	mine, err := m.parseConfig(text)
	if err != nil || text == "" {
		mine, m.agreed.RealConfig = settings{}, nil // it starts again from the real one
	} else if text != m.agreed.MyConfig {
		if err := m.receiveConfig(mine); err != nil {
			return err
		}
		given = m.settingsForMine()
	}
	next := maps.Clone(mine)
	for _, key := range changedKeys(given, m.agreed.RealConfig) {
		next[key] = given[key]
	}
	if len(changedKeys(next, mine)) > 0 {
		if err := m.writeMyConfig(text, next.text()); errors.Is(err, errLocked) {
			m.unfinished = true
			return nil
		} else if err != nil {
			return err
		}
		text = next.text()
	}
	m.agreed.HooksPath = ""
	if paths := next["core.hookspath"]; len(paths) > 0 && !slices.Equal(paths, given["core.hookspath"]) {
		m.agreed.HooksPath = paths[len(paths)-1]
	}
	m.agreed.MyConfig, m.agreed.RealConfig, m.agreedMore = text, given, true
	return nil
}

func (m *merge) writeMyConfig(was, text string) error {
	l, err := m.mine.lock("config")
	if err != nil {
		return err
	}
	defer l.release()
	if m.mine.read("config") != was {
		return errLocked
	}
	return l.commit(text, time.Time{})
}

func (m *merge) receiveConfig(mine settings) error {
	earlier, err := m.parseConfig(m.agreed.MyConfig)
	if err != nil {
		return err
	}
	var private []string
	for _, key := range changedKeys(earlier, mine) {
		value := append(slices.Clone(mine[key]), "")[0]
		switch {
		case value == m.config.Get(key):
		case len(mine[key]) > 1 || !m.mayShare(key, value):
			private = append(private, key)
		case value == "":
			_, err = m.git("", "config", "--unset-all", "--", key)
		default:
			_, err = m.git("", "config", "--replace-all", "--", key, value)
		}
		if err != nil {
			m.refuse("the setting %s is not in the real repository: %s", key, oneLine(err))
		}
	}
	if len(private) > 0 && !m.isNew {
		m.remark("these git settings apply only to your own commands, until you stop: %s", listing.FirstFew(private, 5))
	}
	return m.readConfig()
}

// mayShare reports whether the real config may take a setting of the agent's. An empty value unsets it.
func (m *merge) mayShare(key, value string) bool {
	section, name, variable := splitKey(key)
	switch section + "." + variable {
	case "branch.remote", "branch.merge":
		claim, err := m.w.Claims.Look(claims.Branch(name))
		isOwn := claim.Standing == claims.Mine || m.agreed.Made[branches+name] || m.realRefs[branches+name] == "" ||
			claim.Standing == claims.Free && m.hasBeenOn(name)
		isSound := variable == "merge" && isShared(value) ||
			variable == "remote" && (value == "." || m.config.Get("remote."+value+".url") != "")
		return err == nil && isOwn && git.CheckName(name) == nil && (value == "" || isSound)
	case "submodule.active":
		return name != "" && (value == "" || value == "true" || value == "false")
	case "submodule.url":
		return name != "" && (value == "" || m.config.Get(key) == "" && isPlainURL(value))
	}
	return false
}

// isPlainURL reports whether git would take text for the address of a repository, and for no program or option.
func isPlainURL(text string) bool {
	scheme, _, hasScheme := strings.Cut(text, "://")
	return text != "" && text[0] != '-' && !strings.Contains(text, "::") && !strings.ContainsAny(text, "\n\r") &&
		git.Mask(text) == text && (!hasScheme || slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme))
}
