package confine

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase is the part of the profile that every run shares. Services are
// denied but for a few, as the keychain and launchd are among them.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"
  "com.apple.system.logger" "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper")
  (subpath "/dev/fd"))
`

const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.networkd"
  "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltArgs returns the arguments of sandbox-exec. The last line of the
// profile that matches decides. Paths are parameters, so none needs quoting.
func seatbeltArgs(p *plan) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if p.network {
		profile.WriteString(seatbeltNetwork)
	} else {
		profile.WriteString(seatbeltLoopback)
	}
	for i, r := range p.rules {
		args = append(args, fmt.Sprintf("-DP%d=%s", i, r.path))
		var lines string
		switch r.access {
		case read:
			lines = "(allow file-read* (subpath P))\n(deny file-write* (subpath P))\n"
		case write:
			lines = "(allow file-read* file-write* (subpath P))\n(deny file-write-unlink (literal P))\n"
		case pinned:
			lines = "(deny file-write-unlink (literal P))\n"
		case hidden, private:
			lines = "(deny file-read* file-write* (subpath P))\n(allow file-read-metadata (subpath P))\n"
		}
		profile.WriteString(strings.ReplaceAll(lines, "P", fmt.Sprintf(`(param "P%d")`, i)))
	}
	// The agent's variables are set inside the sandbox, so that none can act on sandbox-exec itself.
	return slices.Concat(args, []string{"-p", profile.String(), "--", ownProgram, Command, becomeStage}, p.argv)
}
