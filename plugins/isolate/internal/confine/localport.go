package confine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/proxy"
)

var (
	connectError = lazyPattern(`(?i)connection refused|ECONNREFUSED|:\d+ refused|` +
		`(?:failed to|couldn't|could not|can't|cannot|unable to) connect`)
	// localPort finds a port in "localhost:5432", in "port 5432", and in "('127.0.0.1', 5432)".
	localPort = lazyPattern(
		`(?i)(?:(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1)\]?['"]?[:,/] ?|port[ =]|-p ?)(\d+)`)
)

// localPortHint explains a refused connection, if the user's machine serves a port that the line or the command names.
func (w *wrapper) localPortHint(p *plan, line string, ended outcome) string {
	if p.network || !connectError().MatchString(line) {
		return ""
	}
	named := localPort().FindAllStringSubmatch(line, -1)
	if named == nil {
		named = localPort().FindAllStringSubmatch(strings.Join(p.argv, " "), -1)
	}
	for _, match := range named {
		port, _ := strconv.Atoi(match[1]) // nothing listens on a number that is too large
		listed := slices.ContainsFunc(w.allowedHosts(), func(r proxy.Rule) bool { return r.IsLocal() && r.Port == port })
		if listed && ended.noProxy == nil || !slices.Contains(w.servedPorts(), port) {
			continue
		}
		const fault = "is served on the user's machine, but commands have a loopback of their own"
		host := fmt.Sprintf("localhost:%d", port)
		if listed || p.keeper == nil || !p.keeper.OwnNetwork {
			return fmt.Sprintf("%s %s. %s", host, fault, w.networkHint())
		}
		return fmt.Sprintf("%s %s. %s", host, fault, w.askForHost("localhost", port))
	}
	return ""
}
