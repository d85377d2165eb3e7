package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestSecretsOfEnvFilesReachNoResultAndNoLog(t *testing.T) {
	t.Parallel()
	const secret, typed = "Zq8vT2-live-4417", "typed-9902"
	const env = "PORT=3000\nAPI_TOKEN=" + secret + "\n"
	w := rig.New(t)
	w.InitRepo(map[string]string{".gitignore": ".env\n"})
	w.Write(map[string]string{"app/.env": env})
	agent := w.Serve("--yolo")
	for _, call := range []struct {
		tool string
		args rig.Args
		want string
	}{
		{"read_file", rig.Args{"path": "app/.env"}, "PORT=3000"},
		{"read_file", rig.Args{"path": secret}, "not_found"},
		{"shell_run", rig.Args{"command": `. app/.env; echo "$API_TOKEN has ${#API_TOKEN}"`}, " has 16"},
		{"shell_run", rig.Args{"command": `. app/.env; printf ${API_TOKEN:0:8}; sleep 0.05; echo ${API_TOKEN:8}`}, ""},
	} {
		sdktest.Contains(t, agent.Call(call.tool, call.args).Text(), "[masked:API_TOKEN]", call.want)
	}
	agent.OK("shell_run", rig.Args{"command": "DB_PASS=" + typed + " true"})

	const masked = "PORT=4000\nAPI_TOKEN=[masked:API_TOKEN]\n"
	agent.Fail("write_file", rig.Args{"path": "app/.env", "content": masked}, "masked_value")
	agent.Fail("shell_run", rig.Args{"command": "echo '" + masked + "' >app/.env"}, "masked_value")
	equal(t, "the file", sdktest.ReadFile(t, w.Dir, "app/.env"), env)
	w.Must(agent.Close())

	state := filepath.Join(w.Home, ".local/state/lds")
	audit := sdktest.ReadFile(t, state, "audit.jsonl")
	sdktest.Contains(t, audit, "DB_PASS=*** true")
	if log := audit + agent.Log(); strings.Contains(log, secret) || strings.Contains(log, typed) {
		t.Errorf("the log has a secret:\n%s", log)
	}
	outputs := 0
	w.Must(filepath.WalkDir(state, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasPrefix(filepath.Base(path), "stdout.") {
			outputs++
			if data, _ := os.ReadFile(path); strings.Contains(string(data), secret[:8]) {
				t.Errorf("%s has the secret", path)
			}
		}
		return err
	}))
	equal(t, "stored outputs", outputs, 2)
}
