package tools

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func uat(t *testing.T, h *sdktest.Host, want int, argv ...string) string {
	t.Helper()
	stdout, stderr, exit := h.Command("uat", argv...)
	if exit != want {
		t.Fatalf("%v: exit status %d\n%s%s", argv, exit, stdout, stderr)
	}
	return stdout + stderr
}

func TestWorkerWithoutABrowser(t *testing.T) {
	h, dir := newHost(t)
	t.Setenv("UAT_CHROME_BIN", "~/absent")
	id := add(h, nil)
	add(h, args{"name": "Far", "url": "http://outside.test/"})
	sdktest.WriteFiles(
		t,
		dir,
		map[string]string{
			"in-progress/stuck.json": `{"url":"http://localhost","claimed_at":"2020-01-01T00:00:00.000Z"}`,
			"pending/bad.json":       "{",
		},
	)
	plan := uat(t, h, 0, "worker", "--dry-run", "--loopback-only")
	has(t, plan, "would reap stuck", "would run sign-in", `would pass over "bad.json"`)
	lacks(t, plan+uat(t, h, 0, "worker", "--dry-run", "--only", "sign"), "far-")
	if left, _ := filepath.Glob(dir + "/.[sw]*"); left != nil {
		t.Errorf("a dry run made %v", left)
	}

	has(t, uat(t, h, 1, "worker", "--once"), "bad.json", "reaped stuck", "UAT_CHROME_BIN names")
	has(t, h.OK("uat_get_test", id).Text, "pending/")
	has(t, sdktest.ReadFile(t, dir, ".status.json"), `"pending": 3`, `"alive": false`, `"pid": null`,
		`"threshold_minutes": 15`)
	t.Setenv("UAT_POLL_SECONDS", "soon")
	has(t, uat(t, h, 1, "worker"), `UAT_POLL_SECONDS is "soon"`)
}

func TestDoctorReadsTheSettingsAsTheWorkerDoes(t *testing.T) {
	h, dir := newHost(t)
	home := filepath.Dir(dir)
	sdktest.WriteFiles(t, home, map[string]string{"chrome": "#!/bin/sh\n"})
	finding := func() string {
		check := inspect(t.Context(), h.Session()).Checks[0]
		return string(check.Status) + " " + check.Evidence
	}
	t.Setenv("UAT_CHROME_BIN", "~/chrome")
	has(t, finding(), "ok "+home+"/chrome")
	t.Setenv("UAT_POLL_SECONDS", "soon")
	has(t, finding(), "warn", `UAT_POLL_SECONDS is "soon"`)
}

func TestTheBridgesLock(t *testing.T) {
	h, dir := newHost(t)
	sdktest.Need(t, "ps")
	for name, want := range map[string]string{
		"node uat-worker.mjs": "another worker", "an heir to the pid": "working on",
	} {
		holder := exec.CommandContext(t.Context(), "sh", "-c", "read line", name)
		input, _ := holder.StdinPipe()
		if err := holder.Start(); err != nil {
			t.Fatal(err)
		}
		sdktest.WriteFiles(t, dir, map[string]string{".worker.lock": fmt.Sprintln(holder.Process.Pid)})
		has(t, uat(t, h, 0, "worker", "--once"), want)
		_ = input.Close()
		_ = holder.Wait()
	}
}

func TestService(t *testing.T) {
	for manager, c := range map[string]struct {
		unit        string
		text, calls []string
	}{
		"systemd": {
			".config/systemd/user/lds-uat-worker.service",
			[]string{`ExecStart="/my apps/lds" "uat" "worker" "--loopback-only" ` +
				`"--only=$$a"`, `Environment="UAT_CHROME_BIN=/50%% <a>\n\"b\""`},
			[]string{
				"--user daemon-reload", "--user enable --now lds-uat-worker.service", "--user status", "--user disable --now",
			},
		},
		"launchd": {
			"Library/LaunchAgents/lds.uat-worker.plist",
			[]string{
				"<string>/my apps/lds</string>", "<string>--loopback-only</string>", "<key>UAT_DIR</key>", "/50% &lt;a&gt;",
			},
			[]string{"bootstrap gui/", "print gui/", "bootout gui/"},
		},
	} {
		t.Run(manager, func(t *testing.T) {
			h, _ := newHost(t)
			home, standIn := os.Getenv("HOME"), "#!/bin/sh\necho \"$@\" >>\"$HOME/calls\"\n"
			sdktest.WriteFiles(t, home, map[string]string{"bin/systemctl": standIn, "bin/launchctl": standIn})
			t.Setenv("PATH", home+"/bin") // and so never the machine's own
			t.Setenv("UAT_CHROME_BIN", "/50% <a>\n\"b\"")
			t.Setenv("API_KEY", "private")
			h.Wire.Settings.HostPath = "/my apps/lds"
			service := func(want int, argv ...string) string {
				return uat(t, h, want,
					append([]string{"service", "--manager", manager, "--loopback-only", "--only=$a"}, argv...)...)
			}

			has(t, service(0, "install", "--dry-run"), c.text...)
			has(t, service(1, "status"), "not installed")
			if _, err := os.Stat(home + "/calls"); err == nil {
				t.Fatal("a dry run called the manager")
			}
			service(0, "install")
			service(0, "uninstall", "--dry-run")
			unit := sdktest.ReadFile(t, home, c.unit)
			has(t, unit, c.text...)
			lacks(t, unit, "private")
			if err := xml.Unmarshal([]byte(unit), new(struct{})); manager == "launchd" && err != nil {
				t.Error(err)
			}
			service(0, "status")
			service(0, "uninstall")
			has(t, sdktest.ReadFile(t, home, "calls"), c.calls...)
			has(t, service(0, "uninstall"), "not installed")
		})
	}
}
