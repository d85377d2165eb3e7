package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const modulePath = "github.com/lds/lds/"

// moduleOf returns the folder of the module that holds one of our packages.
func moduleOf(path string) string {
	return regexp.MustCompile(`^(plugins/)?[^/]+`).FindString(strings.TrimPrefix(path, modulePath))
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	w := rig.New(t).In(rig.Checkout())
	for line := range strings.Lines(w.Run("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "work")) {
		paths := strings.Fields(line)
		from := moduleOf(paths[0])
		for _, path := range paths[1:] {
			to := moduleOf(path)
			allowed := to == from || to == "sdk" || to == "internal" && from != "sdk"
			if strings.HasPrefix(path, modulePath) && !allowed ||
				from == "sdk" && strings.Contains(path, "modelcontextprotocol") {
				t.Errorf("%s imports %s", paths[0], path)
			}
			const operator = modulePath + "host/internal/operator/"
			isFront := strings.HasPrefix(paths[0], operator) || strings.HasPrefix(paths[0], modulePath+"host/cmd/")
			if strings.HasPrefix(path, operator) && !isFront {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
	plugins, _ := os.ReadDir(rig.Checkout("plugins"))
	for _, plugin := range plugins {
		out := w.Try(
			w.Command("git", "grep", "-nE", `lds-plugin-`+plugin.Name()+`\b|[=!]= "`+plugin.Name()+`"`, "--", "host"),
		)
		if out.Stdout != "" {
			t.Errorf("the host knows a plugin by name:\n%s", out.Stdout)
		}
	}
}

// codeBlocks returns the blocks of one language in a Markdown file.
func codeBlocks(t *testing.T, path, language string) (blocks []string) {
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range block.FindAllStringSubmatch(sdktest.ReadFile(t, rig.Checkout(path)), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheGuidesCodeIsCompiled(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Glob(rig.Checkout("sdk/examples/*/*.go"))
	blocks := codeBlocks(t, "docs/writing-plugins.md", "go")
	for _, block := range blocks {
		if !slices.ContainsFunc(examples,
			func(path string) bool { return strings.Contains(sdktest.ReadFile(t, path), block) }) {
			t.Errorf("this is in no file of sdk/examples:\n%s", block)
		}
	}
	equal(t, "the guide has code", len(blocks) > 0, true)
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(rig.Checkout("docs/*.md"))
	more, _ := filepath.Glob(rig.Checkout("docs/plugins/*.md"))
	for _, page := range append(append(pages, more...), rig.Checkout("README.md")) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(sdktest.ReadFile(t, page), "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			text, err := os.ReadFile(target)
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `$`)
			if os.IsNotExist(err) || link[2] != "" && !heading.Match(text) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

// TestTheREADME runs the README's commands, but for the one that is running this test.
func TestTheREADME(t *testing.T) {
	w := published(t)
	w.Setenv("PATH", w.Home+"/.local/bin:"+os.Getenv("PATH"))
	for _, program := range []string{"just", "gh"} {
		sdktest.Need(t, program) // or lds doctor would fail
	}
	answers := strings.NewReplacer("make test\n", "", "lds setup claude-code", "lds setup claude-code --yes")
	out := w.Run("sh", "-ec", answers.Replace(strings.Join(codeBlocks(t, "README.md", "sh"), "")))
	sdktest.Contains(t, out, "# Done", ".safe-dev.toml", "its own shell is off")
	if !strings.Contains(out, "Nothing on this machine can confine a shell") {
		ids := regexp.MustCompile(`snap-\w+`)
		sdktest.Contains(t, ids.ReplaceAllString(out, ""), ids.ReplaceAllString(codeBlocks(t, "README.md", "text")[0], ""))
	}
	equal(t, "installed", filesIn(w.Home+"/.local/bin"),
		"lds lds-plugin-console lds-plugin-gh lds-plugin-git lds-plugin-isolate "+
			"lds-plugin-pack lds-plugin-recipe lds-plugin-sandbox lds-plugin-shell")
}
