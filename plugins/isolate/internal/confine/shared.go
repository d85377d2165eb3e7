package confine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/plugins/isolate/internal/proxy"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// joinProgram starts a run in the keeper's network namespace. A Go program cannot
// join a user namespace, since it has several threads.
const joinProgram = "nsenter"

const noJoinProgram = "Runs share no loopback and reach no listed host, " +
	"as nsenter is not on PATH; install the package util-linux"

// registryEnvName is the file, in the keeper's folder, of the variables that name the registries.
const registryEnvName = "registries"

// shared is the plugin's hold on what one agent's confined runs share. The zero
// value is ready for use, and it is safe for concurrent use.
type shared struct {
	mu     sync.Mutex
	keeper *keeper.Address
	// forwards are the listeners in the sandbox that lead to ports of the host, by port.
	forwards map[int][]net.Listener
	// stopWatching ends the watch for ports that a person grants.
	stopWatching func()
}

// wrapper returns the command for a run that shares the agent's temp folder and
// loopback, and reaches the listed hosts. If the error is not nil, the command
// still works, but may lack some of that.
func (sh *shared) wrapper(ctx context.Context, iso *Isolation, s *sdk.Session) ([]string, error) {
	hosts := iso.hostsFor(ctx, []string{s.Root, s.LaunchRoot})
	sh.mu.Lock()
	defer sh.mu.Unlock()
	err := sh.ensureKeeper(iso, s)
	if err == nil {
		err = errors.Join(sh.forward(withGrantedHosts(hosts.rules, s), s), writeRegistryEnv(sh.keeper, hosts.env))
		sh.watchGrants(hosts.rules, s)
	}
	return spec{Isolation: iso, Keeper: sh.keeper, Hosts: hosts.rules}.wrapper(s), err
}

// watchGrants keeps the forwarded ports up to date, so that a grant or its end reaches a run that is going.
func (sh *shared) watchGrants(listed []proxy.Rule, s *sdk.Session) {
	if sh.stopWatching != nil {
		sh.stopWatching()
	}
	ctx, stop := context.WithCancel(context.Background())
	sh.stopWatching = stop
	go func() {
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			sh.mu.Lock()
			if ctx.Err() == nil {
				_ = sh.forward(withGrantedHosts(listed, s), s) // the next call reports a port that is taken
			}
			sh.mu.Unlock()
		}
	}()
}

// close ends the keeper, which removes the temp folder.
func (sh *shared) close() {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.stop()
}

func (sh *shared) stop() {
	if sh.stopWatching != nil {
		sh.stopWatching()
	}
	if sh.keeper != nil {
		_ = sh.forward(nil, nil) // it only closes listeners
		sh.keeper.Stop()
		sh.keeper = nil
	}
}

// ensureKeeper finds the agent's keeper, which an earlier process of the plugin may have started, or starts one.
func (sh *shared) ensureKeeper(iso *Isolation, s *sdk.Session) (err error) {
	dir := keeperDir(s, fmt.Sprintf("%x-%s", s.OwnerStarted.UnixNano(), iso.Name))
	if sh.keeper != nil && sh.keeper.Dir == dir && sh.keeper.IsServing() {
		return nil
	}
	sh.stop()
	found := keeper.Find(dir)
	if found == nil {
		found, err = startKeeper(iso, dir, hostLifeline())
	}
	sh.keeper = found
	if found != nil && s.Root != "" {
		found.List(s.Root)
	}
	return err
}

// useOwnKeeper gives the run a keeper that it shares with no other.
func (w *wrapper) useOwnKeeper(b backend) (stop func(), err error) {
	lifeline, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = lifeline.Close() }()
	if w.Keeper, err = startKeeper(w.Isolation, keeperDir(w.session, rand.Text()), lifeline); err != nil {
		return nil, errors.Join(err, held.Close())
	}
	own := &shared{keeper: w.Keeper}
	if b.newNetwork != nil {
		_ = own.forward(w.allowedHosts(), w.session) // the run's output will show a port that is missing
	}
	return func() {
		own.close()
		_ = held.Close()
	}, nil
}

func keeperDir(s *sdk.Session, name string) string {
	return filepath.Join(roots.Real(s.StateDir), keeper.Folder, s.Owner+"-"+name)
}

// hostLifeline returns the pipe that ends when the host does. The sdk reads it too, and leaves it open as file 0.
var hostLifeline = sync.OnceValue(func() *os.File { return os.NewFile(0, "lifeline") })

// startKeeper starts a keeper in dir, which lives until it is stopped or lifeline ends.
func startKeeper(iso *Isolation, dir string, lifeline *os.File) (*keeper.Address, error) {
	command := func() *exec.Cmd {
		cmd := exec.Command(ownProgram, helperCommand, keeper.Command, dir)
		cmd.Dir, cmd.Stdin, cmd.SysProcAttr = "/", lifeline, &syscall.SysProcAttr{Setsid: true}
		return cmd
	}
	b, _ := iso.backend()
	// Where no namespace can be made, the runs can still share a temp folder.
	if _, err := exec.LookPath(joinProgram); err == nil && b.newNetwork != nil {
		cmd := command()
		cmd.Args = append(cmd.Args, keeper.OwnNetworkFlag)
		b.newNetwork(iso, cmd)
		if address, err := keeper.Start(cmd, dir); err == nil {
			return address, nil
		}
	}
	return keeper.Start(command(), dir)
}

func writeRegistryEnv(at *keeper.Address, env []string) error {
	if slices.Equal(env, readRegistryEnv(at)) {
		return nil
	}
	return store.WriteFile(filepath.Join(at.Dir, registryEnvName), []byte(strings.Join(env, "\x00")), 0o600)
}

func readRegistryEnv(at *keeper.Address) []string {
	if at == nil {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(at.Dir, registryEnvName)) // there is none without registries
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

// forward makes the local ports among rules, and no others, lead from the runs'
// loopback to the host's. The plugin serves them, as a connection can outlast a run.
func (sh *shared) forward(rules []proxy.Rule, s *sdk.Session) (err error) {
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
