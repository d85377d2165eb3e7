package confine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/supervisor"
	"github.com/lds/lds/sdk/roots"
)

// seatbeltBase is the part of the profile that every run shares. Services are denied but for a few, as the keychain
// and launchd are among them. "(deny default)" leaves some operations open, so those are denied by name.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read* user-preference-read)

; Other programs' arguments and variables.
(deny process-info*)
(deny process-info-pidinfo)
(allow process-info* (target same-sandbox))
(allow process-info-pidinfo (target same-sandbox))
(deny sysctl-read (sysctl-name-regex #"procargs"))

(deny mach-lookup (xpc-service-name-prefix ""))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"
  "com.apple.bsd.dirhelper" "com.apple.FSEvents" "com.apple.PowerManagement.control"
  "com.apple.SystemConfiguration.configd"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
; Java.
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
; Chromium's processes find each other by these.
(allow mach-register mach-lookup (global-name-regex #"^(org\.chromium|com\.google\.[Cc]hrome)\..*Rendezvous"))

(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/tty" "/dev/dtracehelper")
  (subpath "/dev/fd"))
; The terminals that the run has opened, and none of the user's.
(deny file-read* (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-metadata (regex #"^/dev/ttys[0-9]+$"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
; Apple's bash keeps here-documents in /tmp, whatever TMPDIR says.
(allow file-write-data (literal "/private/tmp" "/private/var/tmp"))
(allow file-write* (regex #"^/private(/var)?/tmp/sh-thd"))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltTerminal is for a run whose streams are a terminal that was opened outside.
const seatbeltTerminal = `(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
`

const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// seatbeltTrust lets Go and pip verify certificates. The service fetches outside the proxy, so a run without hosts
// does not get it.
const seatbeltTrust = `(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.TrustEvaluationAgent"
  "com.apple.system.opendirectoryd.membership"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.networkd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltLast denies two fcntls that change a file through a read-only descriptor.
const seatbeltLast = "(deny system-fcntl (fcntl-command 80 110))\n"

// seatbeltRules has the lines for each access. PATH stands for the rule's parameter.
var seatbeltRules = map[access]string{
	read:    "(allow file-read* (subpath PATH))\n(deny file-write* (subpath PATH))\n",
	write:   "(allow file-read* file-write* (subpath PATH))\n(deny file-write-unlink (literal PATH))\n",
	pinned:  "(deny file-write-unlink (literal PATH))\n",
	hidden:  seatbeltHidden,
	private: seatbeltHidden,
}

const (
	seatbeltHidden  = "(deny file-read* file-write* (subpath PATH))\n(allow file-read-metadata (subpath PATH))\n"
	seatbeltConnect = "(allow network-outbound (remote unix-socket (subpath PATH)))\n"
	seatbeltSockets = "(allow network-bind network-inbound (local unix-socket (subpath PATH)))\n" + seatbeltConnect
)

// seatbeltArgs returns the arguments of sandbox-exec, up to the program. The last line of the profile that matches
// decides. Paths are parameters, so none needs quoting. Unix sockets work in socketDirs, and nowhere else.
func seatbeltArgs(p *plan, socketDirs ...string) (args []string) {
	var profile strings.Builder
	addIf := func(wanted bool, lines string) {
		if wanted {
			profile.WriteString(lines)
		}
	}
	addFor := func(path, lines string) {
		name := fmt.Sprint("P", len(args))
		args = append(args, "-D"+name+"="+path)
		profile.WriteString(strings.ReplaceAll(lines, "PATH", `(param "`+name+`")`))
	}
	profile.WriteString(seatbeltBase)
	addIf(p.terminal, seatbeltTerminal)
	addIf(!p.network, seatbeltLoopback)
	addIf(p.network, seatbeltNetwork)
	addIf(p.network || p.hasHosts, seatbeltTrust)
	for _, r := range p.rules {
		// Each filter adds to the time that the profile takes to compile.
		if outer, _ := enclosing(p.rules, r.path); !r.access.hides() || !outer.access.hides() {
			addFor(r.path, seatbeltRules[r.access])
		}
	}
	for _, dir := range socketDirs {
		if dir != "" {
			addFor(dir, seatbeltSockets)
		}
	}
	for _, dir := range p.gateways {
		addFor(roots.Real(dir), seatbeltConnect)
	}
	return append(args, "-p", profile.String()+seatbeltLast, "--")
}

// seatbeltCommand returns all the arguments of sandbox-exec for a run. The supervisor sets the code's variables
// inside the sandbox, so that none can act on sandbox-exec itself.
func seatbeltCommand(p *plan, socketDirs ...string) []string {
	return slices.Concat(seatbeltArgs(p, socketDirs...), []string{p.program, helperCommand, supervisor.Command})
}
