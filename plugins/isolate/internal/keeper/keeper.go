// Package keeper holds what the confined runs of one agent share: a temp folder,
// a network, a space of processes, and the listing of the project's folders.
//
// The keeper is a process, which the plugin starts inside a new network namespace
// where the system has those. It answers on a socket in its folder. It removes
// the folder when it is told to stop, or when its standard input ends, as it does
// with the host. So it outlasts a plugin that crashes or is upgraded.
package keeper

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/idle"
)

// Command is the argument that makes the wrapper's program a keeper. The
// keeper's folder follows it, and then OwnNetworkFlag if it has a network namespace.
const (
	Command        = "keeper"
	OwnNetworkFlag = "--own-network"
)

// Folder is the folder, in the state folder, that holds the folder of each keeper.
const Folder = "confined"

const (
	// maxTrees bounds the workspaces whose listings are kept.
	maxTrees = 8
	// lastSweeps is how long a keeper that must end waits for the runs in progress.
	lastSweeps = 3 * time.Second
)

// A request is one line of JSON. Each connection carries one, with one field set.
type request struct {
	Survey *surveyRequest `json:"survey,omitempty"`
	// List is a workspace that is likely to be surveyed. It is not answered.
	List []byte `json:"list,omitempty"`
	// Describe is answered with the keeper's Address. Stop is not answered.
	Describe bool `json:"describe,omitempty"`
	Stop     bool `json:"stop,omitempty"`
	// EndOrphans is answered by closing the connection, when they have gone.
	EndOrphans bool `json:"end_orphans,omitempty"`
	// Listen and Dial are addresses on the keeper's loopback. The reply brings the socket.
	Listen string `json:"listen,omitempty"`
	Dial   string `json:"dial,omitempty"`
}

// A surveyRequest has two replies. The second, with the sweep's findings, comes
// when the client closes its side of the connection, or dies.
type surveyRequest struct {
	// Session is from Session.Encode.
	Session []byte `json:"session"`
	Top     []byte `json:"top"`
	// Inode is that of Top, in case the keeper sees other mounts than the client.
	Inode uint64 `json:"inode"`
}

type reply struct {
	Error string `json:"error,omitempty"`
	// The paths are bytes, since JSON would change one that is not UTF-8.
	ReadOnly  [][]byte  `json:"read_only,omitempty"`
	Hidden    [][]byte  `json:"hidden,omitempty"`
	Worktrees [][]byte  `json:"worktrees,omitempty"`
	Findings  []finding `json:"remarks,omitempty"`
}

// A finding is a [survey.Finding] in a reply.
type finding struct {
	Path  []byte       `json:"path"`
	Event survey.Event `json:"event"`
}

type server struct {
	address  Address
	listener *net.UnixListener
	// stoppers are the connections that asked to stop. They close when the process ends.
	stoppers []*net.UnixConn

	mu    sync.Mutex
	trees map[string]*survey.Tree
}

// Main runs the keeper of the folder dir. It prints a line when it is ready.
func Main(dir string, ownNetwork bool) error {
	if filepath.Base(filepath.Dir(dir)) != Folder {
		return fmt.Errorf("%s is not a keeper's folder", dir)
	}
	held, err := lock(dir)
	if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	defer RemoveAll(dir)
	signal.Ignore(os.Interrupt, syscall.SIGHUP, syscall.SIGTERM) // it must outlast the runs
	isFirst := ownNetwork && os.Getpid() == 1
	if isFirst {
		actAsFirstProcess()
	}
	debug.SetGCPercent(50)
	RaiseLoopback()
	var listener *net.UnixListener
	err = withSocketPath(dir, func(address *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	fmt.Println("ready")
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = listener.Close()
	}()

	address := Address{Dir: dir, PID: os.Getpid(), OwnNetwork: ownNetwork, OwnProcesses: isFirst}
	s := &server{address: address, listener: listener, trees: map[string]*survey.Tree{}}
	var serving sync.WaitGroup
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			break
		}
		serving.Go(func() { s.serve(conn) })
	}
	waiting, done := context.WithTimeout(context.Background(), lastSweeps)
	go func() {
		serving.Wait()
		done()
	}()
	<-waiting.Done()
	return nil
}

func (s *server) serve(conn *net.UnixConn) {
	defer idle.Work()()
	var req request
	line, err := bufio.NewReader(conn).ReadBytes('\n')
	switch err = errors.Join(err, json.Unmarshal(line, &req)); {
	case err != nil:
	case req.Stop:
		s.stop(conn)
		return
	case req.EndOrphans:
		endOrphans()
	case req.Describe:
		err = json.NewEncoder(conn).Encode(s.address)
	case req.List != nil:
		s.tree(string(req.List)).List()
	case req.Survey != nil:
		err = s.survey(conn, req.Survey)
	case req.Listen != "":
		err = sendSocket(conn, func() (any, error) { return net.Listen("tcp", req.Listen) })
	case req.Dial != "":
		err = sendSocket(conn, func() (any, error) { return net.DialTimeout("tcp", req.Dial, 10*time.Second) })
	default:
		err = errors.New("the keeper does not know that request")
	}
	if err != nil {
		_ = json.NewEncoder(conn).Encode(reply{Error: err.Error()})
	}
	_ = conn.Close()
}

func (s *server) stop(asker *net.UnixConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stoppers = append(s.stoppers, asker)
	_ = s.listener.Close()
}

func (s *server) survey(conn *net.UnixConn, req *surveyRequest) error {
	session, err := sdk.DecodeSession(req.Session)
	if err != nil {
		return err
	}
	top := string(req.Top)
	if stamp.Of(top).Inode != req.Inode {
		return errors.New("the keeper sees another folder at that path")
	}
	taken, err := s.tree(top).Take(context.Background(), session)
	if err != nil {
		return err
	}
	replies := json.NewEncoder(conn)
	found := reply{ReadOnly: toBytes(taken.ReadOnly), Hidden: toBytes(taken.Hidden), Worktrees: toBytes(taken.Worktrees)}
	if err := replies.Encode(found); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, conn)
	var last reply
	for _, f := range taken.Sweep() {
		last.Findings = append(last.Findings, finding{Path: []byte(f.Path), Event: f.Event})
	}
	return replies.Encode(last)
}

func (s *server) tree(top string) *survey.Tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trees[top] == nil {
		for path, tree := range s.trees {
			if _, err := os.Lstat(path); err != nil || len(s.trees) >= maxTrees {
				tree.Close()
				delete(s.trees, path)
			}
		}
		s.trees[top] = survey.NewTree(top)
	}
	return s.trees[top]
}

// sendSocket hands the client a socket, which stays in the keeper's network namespace.
func sendSocket(conn *net.UnixConn, open func() (any, error)) error {
	opened, err := open()
	if err != nil {
		return err
	}
	socket := opened.(interface {
		io.Closer
		syscall.Conn
	})
	defer func() { _ = socket.Close() }()
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(
		func(fd uintptr) { _, _, sendErr = conn.WriteMsgUnix([]byte("{}\n"), syscall.UnixRights(int(fd)), nil) },
	)
	return errors.Join(err, sendErr)
}

// RemoveAll removes a folder, whatever modes confined code has given to those in it.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		survey.Permit(path, 0o700)
		return nil
	})
	_ = os.RemoveAll(dir)
}

func toBytes(paths []string) (all [][]byte) {
	for _, path := range paths {
		all = append(all, []byte(path))
	}
	return all
}
