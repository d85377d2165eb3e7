package keeper

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/plugins/isolate/internal/survey"
)

// An Address says how to reach a running keeper.
type Address struct {
	Dir string `json:"dir"`
	PID int    `json:"pid"`
	// OwnNetwork means that it is in a network namespace, which the runs join.
	OwnNetwork bool `json:"own_network,omitempty"`
	// OwnProcesses means that it is the first process of a namespace, which the runs join. They all end with it.
	OwnProcesses bool `json:"own_processes,omitempty"`
}

// TempDir returns the temp folder that the runs share.
func (a *Address) TempDir() string { return filepath.Join(a.Dir, "tmp") }

func (a *Address) send(req request) (conn *net.UnixConn, err error) {
	err = withSocketPath(a.Dir, func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(req); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Survey has the keeper survey the workspace top, in a session that is given in
// its wire form. The keeper sweeps when sweep is called, or when this process dies.
func (a *Address) Survey(
	session []byte, top string,
) (found survey.Found, sweep func() ([]survey.Finding, error), err error) {
	conn, err := a.send(request{Survey: &surveyRequest{Session: session, Top: []byte(top), Inode: stamp.Of(top).Inode}})
	if err != nil {
		return found, nil, err
	}
	replies := json.NewDecoder(conn)
	var first reply
	if err := errors.Join(replies.Decode(&first), first.err()); err != nil {
		return found, nil, errors.Join(err, conn.Close())
	}
	found = survey.Found{
		ReadOnly: toStrings(first.ReadOnly), Hidden: toStrings(first.Hidden), Worktrees: toStrings(first.Worktrees),
	}
	return found, func() (findings []survey.Finding, _ error) {
		defer func() { _ = conn.Close() }()
		var last reply
		if err := errors.Join(conn.CloseWrite(), replies.Decode(&last)); err != nil {
			return nil, err
		}
		for _, f := range last.Findings {
			findings = append(findings, survey.Finding{Path: string(f.Path), Event: f.Event})
		}
		return findings, nil
	}, nil
}

// List has the keeper list the workspace top, while the first run is being prepared. It does not wait.
func (a *Address) List(top string) {
	if conn, err := a.send(request{List: []byte(top)}); err == nil {
		_ = conn.Close()
	}
}

func (r *reply) err() error {
	if r.Error == "" {
		return nil
	}
	return errors.New(r.Error)
}

// EndOrphans has the keeper kill the processes that have lost their run's supervisor.
func (a *Address) EndOrphans() {
	if conn, err := a.send(request{EndOrphans: true}); err == nil {
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}
}

// Listen listens on an address of the runs' loopback.
func (a *Address) Listen(address string) (net.Listener, error) {
	socket, err := a.ListeningSocket(address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = socket.Close() }()
	return net.FileListener(socket)
}

// ListeningSocket is [Address.Listen] for a caller that makes one listener after another from the socket.
func (a *Address) ListeningSocket(address string) (*os.File, error) {
	return a.socket(request{Listen: address})
}

// Dial connects to a port of the runs' loopback, by IPv4 or else by IPv6.
func (a *Address) Dial(port int) (net.Conn, error) {
	socket, err := a.socket(request{Dial: net.JoinHostPort("127.0.0.1", strconv.Itoa(port))})
	if err != nil {
		socket, _ = a.socket(request{Dial: net.JoinHostPort("::1", strconv.Itoa(port))})
	}
	if socket == nil {
		return nil, err
	}
	defer func() { _ = socket.Close() }()
	return net.FileConn(socket)
}

func (a *Address) socket(req request) (*os.File, error) {
	conn, err := a.send(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	line, control := make([]byte, 4096), make([]byte, syscall.CmsgSpace(4))
	n, controlLength, _, _, err := conn.ReadMsgUnix(line, control)
	if err != nil {
		return nil, err
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:controlLength]); len(messages) == 1 {
		if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "socket"), nil
		}
	}
	refusal := reply{Error: "the keeper sent no socket"}
	_ = json.Unmarshal(line[:n], &refusal)
	return nil, refusal.err()
}

func toStrings(paths [][]byte) (all []string) {
	for _, path := range paths {
		all = append(all, string(path))
	}
	return all
}
