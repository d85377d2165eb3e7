package confine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/host/internal/isolation/keeper"
	"github.com/lds/lds/host/internal/isolation/proxy"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/roots"
)

// joinProgram starts a run in the keeper's network namespace. A Go program cannot
// join a user namespace, since it has several threads.
const joinProgram = "nsenter"

const noJoinProgram = "Runs share no loopback and reach no listed host, " +
	"as nsenter is not on PATH; install the package util-linux"

// Shared is the host's hold on what one agent's confined runs share. The zero
// value is ready for use, and it is safe for concurrent use.
type Shared struct {
	mu      sync.Mutex
	closed  bool
	backend string
	keeper  *keeper.Address
	// stopKeeper ends the keeper, and keeperGone is closed once it has ended.
	stopKeeper func()
	keeperGone chan struct{}
	// forwards are the listeners in the sandbox that lead to ports of the host, by port.
	forwards map[int][]net.Listener
}

// Wrapper is like [Isolation.Wrapper], for a run that shares the agent's temp
// folder and loopback and reaches the listed hosts. If the error is not nil, the
// command still works, but may lack some of that.
func (sh *Shared) Wrapper(ctx context.Context, iso *Isolation, s *pluginv1.Session) ([]string, error) {
	hosts := iso.hostsFor(ctx, []string{s.GetRoot(), s.GetLaunchRoot()})
	sh.mu.Lock()
	defer sh.mu.Unlock()
	err := sh.ensureKeeper(iso, s.GetSettings())
	if err == nil {
		err = sh.forward(hosts.rules, s)
	}
	return spec{Isolation: iso, Keeper: sh.keeper, Hosts: hosts.rules, RegistryEnv: hosts.env}.wrapper(s), err
}

// Close ends the keeper, which removes the temp folder.
func (sh *Shared) Close() {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.closed = true
	sh.stop()
}

func (sh *Shared) stop() {
	if sh.keeper == nil {
		return
	}
	_ = sh.forward(nil, nil) // it only closes listeners
	sh.stopKeeper()
	select {
	case <-sh.keeperGone:
	case <-time.After(time.Second): // it goes on by itself
	}
	sh.keeper = nil
}

func (sh *Shared) ensureKeeper(iso *Isolation, settings *pluginv1.Settings) error {
	if sh.keeper != nil && sh.backend == iso.Name && exists(sh.keeper.TempDir()) {
		select {
		case <-sh.keeperGone:
		default:
			return nil
		}
	}
	sh.stop()
	b, err := iso.backend()
	if err != nil || sh.closed {
		return nil // the run reports that
	}
	sh.backend = iso.Name
	// Where no namespace can be made, the runs can still share a temp folder.
	if _, err := exec.LookPath(joinProgram); err == nil && b.newNetwork != nil {
		if sh.startKeeper(settings, func(cmd *exec.Cmd) { b.newNetwork(iso, cmd) }) == nil {
			sh.keeper.OwnNetwork = true
			return nil
		}
	}
	return sh.startKeeper(settings, func(*exec.Cmd) {})
}

func (sh *Shared) startKeeper(settings *pluginv1.Settings, prepare func(*exec.Cmd)) error {
	held, err := newKeeperDir(filepath.Join(settings.GetStateDir(), keeper.Folder))
	if err != nil {
		return err
	}
	address := &keeper.Address{Dir: roots.Real(held.Name())}
	cmd := exec.Command(settings.GetHostPath(), Command, keeper.Command, address.Dir)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	prepare(cmd)
	lifeline, inErr := cmd.StdinPipe()
	said, outErr := cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr, os.Mkdir(address.TempDir(), 0o700)); err == nil {
		err = cmd.Start()
	}
	gone := make(chan struct{})
	finish := func() {
		keeper.RemoveAll(address.Dir) // the keeper has, unless it was killed
		_ = held.Close()
		close(gone)
	}
	if err != nil {
		finish()
		return err
	}
	line, _ := bufio.NewReader(said).ReadString('\n')
	go func() {
		_, _ = io.Copy(io.Discard, said)
		_ = cmd.Wait()
		finish()
	}()
	if address.PID, err = strconv.Atoi(strings.TrimSpace(line)); err != nil {
		return errors.Join(errors.New("the keeper of the temp folder did not start"), lifeline.Close())
	}
	sh.keeper, sh.keeperGone, sh.stopKeeper = address, gone, func() { _ = lifeline.Close() }
	return nil
}

// newKeeperDir makes a folder in parent, and returns it open and locked. It also
// removes the folders that nobody has locked, as after a power cut.
func newKeeperDir(parent string) (*os.File, error) {
	tryLock := func(path string) (*os.File, error) {
		dir, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
			return nil, errors.Join(err, dir.Close())
		}
		return dir, nil
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		// A new folder may be another host's, which is about to lock it.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if left, err := tryLock(filepath.Join(parent, entry.Name())); err == nil {
			keeper.RemoveAll(left.Name())
			_ = left.Close()
		}
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	return tryLock(path)
}

// forward makes the local ports among rules, and no others, lead from the runs'
// loopback to the host's. The host serves them, as a connection can outlast a run.
func (sh *Shared) forward(rules []proxy.Rule, s *pluginv1.Session) (err error) {
	wanted := map[int][]net.Listener{}
	for _, r := range rules {
		if !r.IsLocal() || sh.keeper == nil || !sh.keeper.OwnNetwork || wanted[r.Port] != nil {
			continue
		}
		wanted[r.Port] = sh.forwards[r.Port]
		if wanted[r.Port] != nil {
			continue
		}
		log := newHostLog(s)
		dial := func() (net.Conn, error) {
			conn, err := net.DialTimeout("tcp", net.JoinHostPort(r.Host, strconv.Itoa(r.Port)), 10*time.Second)
			outcome := proxy.Reached
			if err != nil {
				outcome = proxy.Unreachable
			}
			log.note(r.Host, r.Port, outcome)
			return conn, err
		}
		for _, host := range []string{"127.0.0.1", "::1"} {
			listener, fault := sh.keeper.Listen(net.JoinHostPort(host, strconv.Itoa(r.Port)))
			if fault == nil {
				wanted[r.Port] = append(wanted[r.Port], listener)
				go proxy.Forward(listener, dial)
			} else if host == "127.0.0.1" {
				err = errors.Join(err, fmt.Errorf("localhost:%d is not forwarded: %w", r.Port, fault))
			}
		}
	}
	for port, listeners := range sh.forwards {
		for _, listener := range listeners {
			if wanted[port] == nil {
				_ = listener.Close()
			}
		}
	}
	sh.forwards = wanted
	return err
}
