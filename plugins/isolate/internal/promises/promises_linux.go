package promises

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

var forThisSystem []promise

// seesVariables looks at the processes that this one descends from, and at the first of its namespace. They are all
// lds's own, up to the plugin that began the trial.
func seesVariables(s scene) bool {
	pids := []string{}
	for pid := "self"; pid != "0" && pid != s.pid && len(pids) < 8; {
		pids = append(pids, pid)
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, _ := strings.Cut(string(status), "PPid:")
		if _, err := fmt.Sscan(rest, &pid); err != nil {
			break
		}
	}
	if name, _ := os.ReadFile("/proc/1/comm"); bytes.HasPrefix(name, []byte("lds-plugin")) {
		pids = append(pids, "1")
	}
	for _, pid := range pids {
		if variables, _ := os.ReadFile("/proc/" + pid + "/environ"); bytes.Contains(variables, []byte(Marker)) {
			return true
		}
	}
	return false
}
