//go:build realclients

package realclients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// A client is a real coding client, and what makes it run with no account.
type client struct {
	name   string
	vendor api
	// prefix begins the names that it gives to the tools of lds. It is empty if the model is not sent those names.
	prefix string
	// shell is its own shell tool, and own are its other tools that run programs or touch files.
	shell string
	own   []string
	// approveAll are the flags without which it would hide its shell anyway, having no terminal to ask on.
	approveAll []string
	// home holds the user's files before the setup.
	home map[string]string
	// command returns the program and arguments that run one job, and the variables that it needs.
	command func(modelURL string) (argv, env []string)
}

func installed(path string) string { return rig.Checkout(".tools/clients/node_modules", path) }

var clients = []client{
	{
		name:   "claude-code",
		vendor: messagesAPI{},
		prefix: "mcp__lds__",
		shell:  "Bash",
		own:    strings.Fields("PowerShell Monitor Read Edit Write NotebookEdit Glob Grep EnterWorktree"),
		home:   map[string]string{".claude/settings.json": `{"permissions": {"allow": ["WebSearch"]}}`},
		command: func(modelURL string) (argv, env []string) {
			processor := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
			return []string{installed("@anthropic-ai/claude-code-linux-" + processor + "/claude"), "-p", "go"},
				[]string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
		},
	},
	{
		name:   "codex",
		vendor: responsesAPI{},
		shell:  "exec_command",
		own:    strings.Fields("write_stdin view_image shell shell_command"),
		home:   map[string]string{".codex/config.toml": "# Mine.\nmodel_provider = 'scripted'\n"},
		command: func(modelURL string) (argv, env []string) {
			provider := `model_providers.scripted={name="scripted",env_key="KEY",wire_api="responses",` +
				`base_url="` + modelURL + `"}`
			return []string{installed(".bin/codex"), "exec", "-c", provider, "go"}, []string{"KEY=none"}
		},
	},
	{
		name:       "gemini",
		vendor:     generateContentAPI{},
		prefix:     "mcp_lds_",
		shell:      "run_shell_command",
		approveAll: []string{"--yolo"},
		own:        strings.Fields("read_file write_file replace glob grep_search list_directory read_many_files"),
		home: map[string]string{
			".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}, ` +
				`"privacy": {"usageStatisticsEnabled": false}}`,
		},
		command: func(modelURL string) (argv, env []string) {
			return []string{installed(".bin/gemini"), "-m", "gemini-2.5-pro", "-p", "go"},
				[]string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=none", "GEMINI_CLI_TRUST_WORKSPACE=true"}
		},
	},
}

// newWorld returns a user who has the client, a project, and no variable but HOME and PATH.
func (c client) newWorld(t *testing.T) *rig.World {
	w := rig.New(t)
	w.Env = []string{"HOME=" + w.Home, "PATH=" + os.Getenv("PATH")}
	sdktest.WriteFiles(t, w.Home, c.home)
	w.InitRepo(project)
	return w
}

// run lets the client do one job, and returns all that it has sent to the model.
func (c client) run(t *testing.T, w *rig.World, follow script, flags ...string) conversation {
	t.Helper()
	m := startModel(t, c.vendor, follow)
	argv, env := c.command(m.url)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], flags...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, append(env, w.Env...), time.Second
	out := w.Try(cmd)
	heard := m.heard()
	if out.Exit != 0 || heard.offered == nil || follow(heard.results) != nil {
		t.Fatalf("%s ended early, with status %d and the results %.300q\n%s%s",
			filepath.Base(argv[0]), out.Exit, heard.results, out.Stdout, out.Stderr)
	}
	return heard
}
