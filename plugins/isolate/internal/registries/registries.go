// Package registries asks the user's package managers which registries they use.
// It reads nothing in the project, so an agent cannot add to the answer.
package registries

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/sdk/roots"
)

// Word stands for all of them, in a list of hosts.
const Word = "registries"

const askTimeout = 20 * time.Second

// Settings are the user's registries.
type Settings struct {
	// Hosts each have a port if their address names one.
	Hosts []string
	// Env holds the variables that send a confined package manager to them. Its copies of
	// the user's settings files lack what the user has set in variables.
	Env []string
}

// add notes a registry's address, and returns it without any user name and password.
// What is no web address, such as Go's "direct", is returned as it is.
func (s *Settings) add(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return address
	}
	if u.Scheme == "http" || u.Scheme == "https" {
		s.Hosts = append(s.Hosts, u.Host)
	}
	u.User = nil
	return u.String()
}

// Find returns the settings of Go, npm, Yarn, pip, uv, Maven, Gradle and Cargo, as far as those are
// installed. It runs no program that lies in one of projects.
func Find(ctx context.Context, projects []string) Settings {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	a := asker{ctx: ctx, user: home.CurrentUser("")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		holds := func(project string) bool { return project != "" && roots.Within(project, roots.Real(dir)) }
		if filepath.IsAbs(dir) && !slices.ContainsFunc(projects, holds) {
			a.path = append(a.path, dir)
		}
	}
	finders := []func(*Settings){a.findGo, a.findNPM, a.findYarn, a.findPip, a.findUV, a.findJava, a.findCargo}
	found := make([]Settings, len(finders))
	var asking sync.WaitGroup
	for i, find := range finders {
		asking.Go(func() { find(&found[i]) })
	}
	asking.Wait()
	var all Settings
	for _, s := range found {
		all.Hosts, all.Env = append(all.Hosts, s.Hosts...), append(all.Env, s.Env...)
	}
	for _, host := range slices.Clone(all.Hosts) {
		all.Hosts = append(all.Hosts, strings.Fields(downloadHosts[host])...)
	}
	slices.Sort(all.Hosts)
	all.Hosts = slices.Compact(all.Hosts)
	return all
}

// An asker runs package managers outside any project.
type asker struct {
	ctx  context.Context
	path []string
	user home.User
}

// ask decodes the JSON that a program prints. It leaves answer alone if that fails.
func (a asker) ask(answer *map[string]any, program string, args ...string) {
	for _, dir := range a.path {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			cmd := exec.CommandContext(a.ctx, path, args...)
			cmd.Dir, cmd.WaitDelay = "/", time.Second
			cmd.Env = append(os.Environ(), "PATH="+strings.Join(a.path, ":"), "GOTOOLCHAIN=local", "NODE_OPTIONS=")
			printed, _ := cmd.Output()
			_ = json.Unmarshal(printed, answer)
			return
		}
	}
}

// texts returns the string values that a program prints as a JSON object.
func (a asker) texts(program string, args ...string) map[string]string {
	var answer map[string]any
	a.ask(&answer, program, args...)
	texts := map[string]string{}
	for key, value := range answer {
		if text, ok := value.(string); ok && text != "" {
			texts[key] = text
		}
	}
	return texts
}

func (a asker) findGo(s *Settings) {
	env := a.texts("go", "env", "-json", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY")
	for _, address := range strings.FieldsFunc(env["GOPROXY"], func(r rune) bool { return r == ',' || r == '|' }) {
		if strings.ContainsAny(address, ".:") && !strings.Contains(address, "://") {
			s.add("https://" + address) // as go reads it
		}
		env["GOPROXY"] = strings.Replace(env["GOPROXY"], address, s.add(address), 1)
	}
	// It is "off", a name, or a name with a key and perhaps an address.
	if fields := strings.Fields(env["GOSUMDB"]); len(fields) > 1 {
		env["GOSUMDB"] = fields[0] + " " + s.add(fields[1])
	} else if len(fields) == 1 && fields[0] != "off" {
		name, _, _ := strings.Cut(fields[0], "+")
		s.add("https://" + name)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		s.Env = append(s.Env, name+"="+env[name])
	}
}

func (a asker) findNPM(s *Settings) {
	config := a.texts("npm", "config", "list", "--json", "--logs-max=0", "--no-update-notifier")
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			address := s.add(config[key])
			s.Env = append(s.Env, "npm_config_"+key+"="+address, "pnpm_config_"+key+"="+address)
		} else if key == "cafile" {
			s.Env = append(s.Env, "npm_config_cafile="+config[key])
		}
	}
}

// askPip prints pip's indexes.
const askPip = `
import json
from pip._internal.commands import create_command
options, _ = create_command("install").parse_args([])
print(json.dumps({
    "index": options.index_url,
    "extra": " ".join(options.extra_index_urls),
}))`

func (a asker) findPip(s *Settings) {
	config := a.texts("python3", "-I", "-c", askPip)
	if config["index"] != "" {
		s.Env = append(s.Env, "PIP_INDEX_URL="+s.add(config["index"]))
	}
	extra := strings.Fields(config["extra"])
	for i, address := range extra {
		extra[i] = s.add(address)
	}
	if len(extra) > 0 {
		s.Env = append(s.Env, "PIP_EXTRA_INDEX_URL="+strings.Join(extra, " "))
	}
}
