package git

import (
	"context"
	"os"
	"strconv"
	"strings"
)

// runningGits maps the id of each git process to its working directory.
func runningGits(context.Context) (map[int]string, error) {
	all, err := os.ReadDir("/proc")
	found := map[int]string{}
	for _, entry := range all {
		pid, notProcess := strconv.Atoi(entry.Name())
		if notProcess != nil {
			continue
		}
		if name, _ := os.ReadFile("/proc/" + entry.Name() + "/comm"); !strings.HasPrefix(string(name), "git") {
			continue
		}
		if dir, err := os.Readlink("/proc/" + entry.Name() + "/cwd"); err == nil {
			found[pid] = dir
		}
	}
	return found, err
}
