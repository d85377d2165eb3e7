package confine

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/roots"
)

func bubblewrap() backend { return elsewhere("bubblewrap", "Linux") }
func landlocked() backend { return elsewhere("landlock", "Linux") }

func enterLandlock(string) func() error { return func() error { return errors.ErrUnsupported } }

// macOS gives orphans to launchd.
func adoptOrphans() (endOrphans func(), _ error) { return func() {}, nil }

func killFamily(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }

// listeningSockets returns nothing, since the profile denies them all.
func listeningSockets() []string { return nil }

func isReachable(string) bool { return true }

// listeningPorts returns nothing, since a run under Seatbelt shares the user's loopback.
func listeningPorts() []int { return nil }

// trueCase returns a resolved path as the disk spells it. A rule in another case might not match.
func trueCase(path string) string {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return path
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [unix.PathMax]byte
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&buffer[0])))
	if spelled := unix.ByteSliceToString(buffer[:]); errno == 0 && strings.EqualFold(spelled, path) {
		return spelled
	}
	return path
}

func seatbelt() backend {
	return backend{
		name:         "seatbelt",
		hostLoopback: true,
		find:         func(Config) (string, error) { return exec.LookPath("/usr/bin/sandbox-exec") },
		probe: func(iso *Isolation) error {
			return try(iso.Program, append(seatbeltArgs(&plan{}), "/usr/bin/true"))
		},
		run: runSeatbelt,
	}
}

func runSeatbelt(ctx context.Context, iso *Isolation, p *plan) (ending, error) {
	remove, err := p.tempDir()
	if err != nil {
		return ending{}, err
	}
	defer remove()
	temp := p.rules[len(p.rules)-1].path
	p.openUserFolders()
	// Seatbelt's "localhost" misses the IPv6 form that Java gives to 127.0.0.1.
	p.set = append(p.set, "JAVA_TOOL_OPTIONS=-Djava.net.preferIPv4Stack=true")
	// The per-user temp folder gets no sockets, since the plugins' own are there.
	cmd := p.command(iso.Program, seatbeltCommand(p, p.top, temp, p.home.Dir))
	return p.supervise(ctx, cmd)
}

// openUserFolders opens the per-user temp folder, and clang's part of the per-user cache folder. The programs in
// /usr/bin that stand in for git, make, cc and python3 write there, whatever TMPDIR says.
func (p *plan) openUserFolders() {
	out, err := exec.Command("/usr/bin/getconf", "DARWIN_USER_TEMP_DIR").Output()
	if err != nil {
		return
	}
	temp := roots.Real(filepath.Clean(strings.TrimSpace(string(out))))
	modules := filepath.Join(filepath.Dir(temp), "C", "clang") // the cache folder is C, beside the temp folder T
	_ = os.MkdirAll(modules, 0o700)
	// They come first, so that the rules for paths inside them still decide.
	opened := []rule{{path: temp, access: write, dir: true}, {path: modules, access: write, dir: true}}
	p.rules = append(opened, p.rules...)
}
