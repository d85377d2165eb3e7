package service

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const label = "lds.uat-worker"

const plist = xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" ` +
	`"http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>` + label + `</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>StandardOutPath</key><string>%s</string>
  <key>StandardErrorPath</key><string>%[3]s</string>
</dict>
</plist>
`

func launchd(home string, job Job) *Service {
	var argv, env strings.Builder
	for _, arg := range job.Argv {
		fmt.Fprintf(&argv, "    <string>%s</string>\n", xmlText(arg))
	}
	for _, entry := range job.Env {
		name, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", xmlText(name), xmlText(value))
	}
	path, logDir := filepath.Join(home, "Library/LaunchAgents", label+".plist"), filepath.Join(home, "Library/Logs/lds")
	domain := fmt.Sprint("gui/", os.Getuid())
	return &Service{
		path: path, logDir: logDir,
		unit:   fmt.Sprintf(plist, argv.String(), env.String(), xmlText(filepath.Join(logDir, "uat-worker.log"))),
		start:  [][]string{{"launchctl", "bootstrap", domain, path}},
		stop:   [][]string{{"launchctl", "bootout", domain + "/" + label}},
		status: [][]string{{"launchctl", "print", domain + "/" + label}},
	}
}

func xmlText(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text))
	return out.String()
}
