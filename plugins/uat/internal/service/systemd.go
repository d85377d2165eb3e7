package service

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const unitName = "lds-uat-worker.service"

// With KillMode=mixed only the worker gets SIGTERM, so it does not see its browser die.
const unitFile = `[Unit]
Description=lds browser test worker

[Service]
ExecStart=%s
%sRestart=always
RestartSec=30
KillMode=mixed

[Install]
WantedBy=default.target
`

func systemd(home string, job Job) *Service {
	argv := []string{unitWord(job.Argv[0])}
	for _, arg := range job.Argv[1:] {
		argv = append(argv, strings.ReplaceAll(unitWord(arg), "$", "$$"))
	}
	var env strings.Builder
	for _, entry := range job.Env {
		fmt.Fprintf(&env, "Environment=%s\n", unitWord(entry))
	}
	ctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return &Service{
		path:   filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "systemd/user", unitName),
		unit:   fmt.Sprintf(unitFile, strings.Join(argv, " "), env.String()),
		start:  [][]string{ctl("daemon-reload"), ctl("enable", "--now", unitName)},
		stop:   [][]string{ctl("disable", "--now", unitName)},
		forget: [][]string{ctl("daemon-reload")},
		status: [][]string{ctl("status", "--no-pager", unitName)},
	}
}

// unitWord quotes text for a unit file, whose escapes are C's, and where % begins a specifier.
func unitWord(text string) string { return strings.ReplaceAll(strconv.Quote(text), "%", "%%") }
