//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// manualPages returns the pages that people write, from the top of the repository.
func manualPages() (pages []string) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/plugins/*.md"} {
		found, _ := filepath.Glob(rig.Checkout(pattern))
		for _, path := range found {
			pages = append(pages, strings.TrimPrefix(path, rig.Checkout()+"/"))
		}
	}
	return pages
}

// exampleProject is the one that each page's examples begin with.
var exampleProject = map[string]string{
	"README.md":  "A shop.\n",
	".gitignore": ".env\ndata/\n",
	"go.mod":     "module shop\n\ngo 1.26\n",
	"price.go":   "package shop\n\nfunc Total(net int) int { return net }\n",
	"price_test.go": "package shop\n\nimport \"testing\"\n\n" +
		"func TestTotal(t *testing.T) {\n\tif Total(1) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
}

const exampleEnv = "PORT=3000\nSTRIPE_KEY=k9Xw2mQv7Lp4Zr8T\nDATABASE_URL=postgres://app:Hq3vN8sLw5Yt@localhost/app\n"

// exampleID matches what the manual shows as the id of a step, a run or a request.
var exampleID = regexp.MustCompile(`\bsnap-[0-9a-f]{16}\b|\b[0-9a-f]{16}-[0-9a-f]+\b|\b(?:k3x9ab|6vw5au)\b`)

// TestTheManualsExamples runs each page's console blocks in order, in one project. A command must succeed
// unless some output is shown. Each line that is shown must be among those printed, where … stands for any text.
func TestTheManualsExamples(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages() {
		transcript := strings.Join(codeBlocks(t, page, "console"), "")
		if transcript == "" {
			continue
		}
		t.Run(page, func(t *testing.T) {
			w := confinedWorld(t, exampleProject)
			w.Write(map[string]string{".env": exampleEnv})
			if recipes := codeBlocks(t, page, "just"); len(recipes) > 0 {
				sdktest.Need(t, "just")
				w.Write(map[string]string{"justfile": recipes[0]})
			}
			w.Setenv("PATH", filepath.Dir(w.Host)+":"+os.Getenv("PATH"))
			ids := realIDs{}
			for _, example := range strings.Split("\n"+transcript, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(strings.ReplaceAll(example, "\\\n", ""), "\n")
				out := w.Try(w.Command("bash", "-c", "exec 2>&1; "+exampleID.ReplaceAllStringFunc(command, ids.of)))
				if shown = strings.TrimSpace(shown); shown == "" && out.Exit != 0 {
					t.Fatalf("%s failed:\n%s", command, out.Stdout)
				}
				for line := range strings.Lines(shown) {
					if !ids.find(line, out.Stdout) {
						t.Errorf("%s does not print\n%s\nbut\n%s", command, strings.TrimSpace(line), out.Stdout)
					}
				}
			}
		})
	}
}

// realIDs has the real id for each one of the manual's.
type realIDs map[string]string

func (ids realIDs) of(example string) string { return ids[example] }

// find reports whether printed has the line, however it is spaced, and notes the ids in it.
func (ids realIDs) find(line, printed string) bool {
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))
	pattern = exampleID.ReplaceAllString(pattern, `([\w-]+)`)
	pattern = strings.NewReplacer("…", ".*", " ", "[ \t]+").Replace(pattern)
	found := regexp.MustCompile(pattern).FindStringSubmatch(printed)
	if found == nil {
		return false
	}
	for i, example := range exampleID.FindAllString(line, -1) {
		ids[example] = found[i+1]
	}
	return true
}

func TestTheManualsToolCallsFitTheSchemas(t *testing.T) {
	t.Parallel()
	call := regexp.MustCompile(`(?m)^(?:> )?([a-z]+_[a-z_]+) +(\{".*\})`)
	checked := 0
	for _, page := range manualPages() {
		for _, match := range call.FindAllStringSubmatch(sdktest.ReadFile(t, rig.Checkout(page)), -1) {
			var tool struct {
				InputSchema property `json:"inputSchema"`
			}
			var arguments map[string]json.RawMessage
			snapshot, err := os.ReadFile(rig.Checkout("e2e/testdata/tools", match[1]+".json"))
			if err != nil || json.Unmarshal(snapshot, &tool) != nil || json.Unmarshal([]byte(match[2]), &arguments) != nil {
				t.Errorf("%s: there is no such tool, or this is not JSON: %s", page, match[0])
			}
			for name := range arguments {
				if _, known := tool.InputSchema.Properties[name]; !known {
					t.Errorf("%s: %s has no argument %s", page, match[1], name)
				}
			}
			if slices.ContainsFunc(tool.InputSchema.Required, func(name string) bool { return arguments[name] == nil }) {
				t.Errorf("%s: %s lacks one of %v", page, match[0], tool.InputSchema.Required)
			}
			checked++
		}
	}
	equal(t, "some calls were found", checked > 0, true)
}

func TestTheManualsConfigIsAccepted(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	for _, page := range manualPages() {
		for _, block := range codeBlocks(t, page, "toml") {
			// A block of another file says so in its first line.
			if first, _, _ := strings.Cut(block, "\n"); strings.HasPrefix(first, "# ") && strings.HasSuffix(first, ".toml") &&
				!strings.HasSuffix(first, "lds/config.toml") {
				continue
			}
			w.Config(block)
			if out := w.LDS("tools"); out.Exit != 0 || strings.Contains(out.Stderr, "config.toml") {
				t.Errorf("%s:\n%s%s", page, block, out.Stderr)
			}
		}
	}
}
