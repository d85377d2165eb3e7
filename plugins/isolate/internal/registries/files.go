package registries

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// downloadHosts lists, for a registry, the hosts that serve its files and nothing else.
var downloadHosts = map[string]string{
	"pypi.org":              "files.pythonhosted.org",
	"index.crates.io":       "static.crates.io",
	"registry.npmjs.org":    "registry.yarnpkg.com repo.yarnpkg.com",
	"plugins.gradle.org":    "plugins-artifacts.gradle.org",
	"npm.pkg.github.com":    "pkg-npm.githubusercontent.com",
	"maven.pkg.github.com":  "github-registry-files.githubusercontent.com",
	"repo.maven.apache.org": "repo1.maven.org",
}

func (a asker) has(programs ...string) bool {
	return slices.ContainsFunc(a.path, func(dir string) bool {
		return slices.ContainsFunc(programs, func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err == nil
		})
	})
}

// read returns the text of one of the user's settings files, or "".
func (a asker) read(name string) string {
	data, _ := os.ReadFile(a.user.Path(name))
	return string(data)
}

// addMatches notes the address that each match of a pattern has in its group.
func (s *Settings) addMatches(pattern, text string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		s.add(match[1])
	}
}

// addVariables notes the addresses in those of the user's variables that are set, and passes the variables on.
func (s *Settings) addVariables(names ...string) {
	for _, name := range names {
		addresses := strings.Fields(os.Getenv(name))
		for i, address := range addresses {
			addresses[i] = s.add(address)
		}
		if len(addresses) > 0 {
			s.Env = append(s.Env, name+"="+strings.Join(addresses, " "))
		}
	}
}

// findYarn adds to what npm's settings say, which Yarn 1 follows too.
func (a asker) findYarn(s *Settings) {
	s.addMatches(`(?m)^"?(?:@[\w.-]+:)?registry"?\s+"?([^\s"]+)`, a.read(".yarnrc"))
	s.addMatches(`(?m)^\s*npmRegistryServer:\s*["']?([^\s"']+)`, a.read(".yarnrc.yml"))
	s.addVariables("YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")
}

func (a asker) findUV(s *Settings) {
	if !a.has("uv") {
		return
	}
	var config struct {
		Index []struct {
			URL     string
			Default bool
		}
		IndexURL string   `toml:"index-url"`
		Extra    []string `toml:"extra-index-url"`
	}
	_, _ = toml.Decode(a.read(".config/uv/uv.toml"), &config) // uv reports a fault itself
	hasOwnDefault := config.IndexURL+os.Getenv("UV_DEFAULT_INDEX")+os.Getenv("UV_INDEX_URL") != ""
	for _, index := range config.Index {
		s.add(index.URL)
		hasOwnDefault = hasOwnDefault || index.Default
	}
	for _, address := range append(config.Extra, config.IndexURL) {
		s.add(address)
	}
	s.addVariables("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
	if !hasOwnDefault {
		s.add("https://pypi.org")
	}
}

// findJava covers Maven and Gradle, which a project may bring along as a wrapper.
func (a asker) findJava(s *Settings) {
	if !a.has("java", "mvn", "gradle") {
		return
	}
	var settings struct {
		Mirrors []struct {
			URL string `xml:"url"`
			Of  string `xml:"mirrorOf"`
		} `xml:"mirrors>mirror"`
		Repositories []string `xml:"profiles>profile>repositories>repository>url"`
		Plugins      []string `xml:"profiles>profile>pluginRepositories>pluginRepository>url"`
	}
	_ = xml.Unmarshal([]byte(a.read(".m2/settings.xml")), &settings) // Maven reports a fault itself
	for _, address := range append(settings.Repositories, settings.Plugins...) {
		s.add(strings.TrimSpace(address))
	}
	mirrorsCentral := false
	for _, mirror := range settings.Mirrors {
		s.add(strings.TrimSpace(mirror.URL))
		mirrorsCentral = mirrorsCentral || slices.ContainsFunc(strings.Split(mirror.Of, ","), func(of string) bool {
			return slices.Contains([]string{"*", "external:*", "central"}, strings.TrimSpace(of))
		})
	}
	if !mirrorsCentral {
		s.add("https://repo.maven.apache.org")
		s.add("https://plugins.gradle.org")
		s.add("https://services.gradle.org")
	}
}

func (a asker) findCargo(s *Settings) {
	var config struct {
		Registries map[string]struct{ Index string }
		Source     map[string]struct {
			Registry    string
			ReplaceWith string `toml:"replace-with"`
		}
	}
	for _, name := range []string{".cargo/config", ".cargo/config.toml"} {
		_, _ = toml.Decode(a.read(name), &config) // Cargo reports a fault itself
	}
	add := func(index string) { s.add(strings.TrimPrefix(index, "sparse+")) }
	for _, registry := range config.Registries {
		add(registry.Index)
	}
	for _, source := range config.Source {
		add(source.Registry)
	}
	if a.has("cargo") && config.Source["crates-io"].ReplaceWith == "" {
		add("https://index.crates.io")
	}
	// An index says where its crates are, and the user's cache has a copy of that.
	copies, _ := filepath.Glob(a.user.Path(".cargo/registry/index/*/config.json"))
	for _, path := range copies {
		var index struct{ DL string }
		data, _ := os.ReadFile(path)
		name := filepath.Base(filepath.Dir(path))
		isInUse := slices.ContainsFunc(s.Hosts, func(host string) bool {
			bare, _, _ := strings.Cut(host, ":")
			return strings.HasPrefix(name, bare+"-")
		})
		if json.Unmarshal(data, &index) == nil && isInUse {
			s.add(index.DL)
		}
	}
}
