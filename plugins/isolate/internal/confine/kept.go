package confine

import (
	"net"
	"os"
	"slices"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
)

// kept is what one run of the wrapper's leaves for the next.
type kept struct {
	keptSandbox
	proxyPort keptPort
}

// A keptSandbox is the sandbox of the wrapper's last run. Its mounts take longer to make than a short command takes to
// run, so the next run uses them if it would get the very same. The zero value keeps none.
//
// Each run is planned afresh, and this type compares the plans. The supervisor checks what only it can see: that no
// mount has been moved or taken away, and that the last run has left nothing in the sandbox's own folders.
type keptSandbox struct {
	sandbox *sandbox
	layout  layout
	rules   []rule
	// entries has what was at the rules' paths before anything was mounted. They stay open, so that no new file can get
	// the number of one. A path that had nothing has nil.
	entries map[string]*os.File
	// scratch are the folders in memory that the code can write.
	scratch []string
}

// A layout is all that decides how a sandbox is made, but for the rules.
type layout struct {
	backend, program      string
	keeper                keeper.Address
	network, ownProcesses bool
	maskedProc, unsized   bool
	tmpfsSize             int64
	maxProcesses          int
}

func layoutOf(iso *Isolation, p *plan) layout {
	l := layout{
		backend: iso.Program, program: p.program, network: p.network, ownProcesses: p.ownProcesses,
		maskedProc: iso.MaskedProc, unsized: iso.Unsized, tmpfsSize: iso.TmpfsSize(), maxProcesses: iso.MaxProcesses(),
	}
	if p.keeper != nil {
		l.keeper = *p.keeper
	}
	return l
}

// fits reports whether there is an idle sandbox, and it is the one that the plan would make.
func (k *keptSandbox) fits(iso *Isolation, p *plan) bool {
	if k.sandbox == nil || !k.sandbox.isWhole() || k.layout != layoutOf(iso, p) || !slices.Equal(k.rules, p.rules) {
		return false
	}
	for path, held := range k.entries {
		now, err := os.Lstat(path)
		was, heldErr := held.Stat()
		if (err == nil) != (heldErr == nil) || err == nil && !os.SameFile(now, was) {
			return false
		}
	}
	return true
}

// prepare closes the sandbox, and notes what the plan's is going to be made of. hold opens an entry, or returns nil.
func (k *keptSandbox) prepare(iso *Isolation, p *plan, hold func(path string) *os.File) {
	k.close()
	k.layout, k.rules, k.entries = layoutOf(iso, p), p.rules, map[string]*os.File{}
	for _, r := range p.rules {
		for _, path := range []string{r.path, r.source} {
			if path != "" && k.entries[path] == nil {
				k.entries[path] = hold(path)
			}
		}
	}
}

func (k *keptSandbox) close() {
	if k.sandbox != nil {
		k.sandbox.close()
	}
	for _, held := range k.entries {
		_ = held.Close()
	}
	*k = keptSandbox{}
}

// A keptPort is the socket of the last run's proxy. Nothing answers on it between runs. The zero value has none.
type keptPort struct {
	keeper keeper.Address
	socket *os.File
}

// listen returns a listener on a free port of the keeper's loopback, and on the same one the next time.
func (k *keptPort) listen(at *keeper.Address) (_ net.Listener, err error) {
	if k.socket == nil || k.keeper != *at {
		_ = k.socket.Close()
		if k.socket, err = at.ListeningSocket(anyPort); err != nil {
			return nil, err
		}
		k.keeper = *at
	}
	return net.FileListener(k.socket)
}
