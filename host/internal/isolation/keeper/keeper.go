// Package keeper holds what the confined runs of one agent share: a temp folder,
// a network namespace, and the listing of the project's folders.
//
// The keeper is a process, `lds confine keeper DIR`, which the host starts inside
// a new network namespace where the system has those. It answers on a socket in
// DIR, and removes DIR when its standard input ends, as it does with the host.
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

	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/host/internal/isolation/survey"
	"github.com/lds/lds/host/internal/stamp"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Command is the first argument of `lds confine` that [Main] serves.
const Command = "keeper"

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
	// Listen and Dial are addresses on the keeper's loopback. The reply brings the socket.
	Listen string `json:"listen,omitempty"`
	Dial   string `json:"dial,omitempty"`
}

// A surveyRequest has two replies. The second, with the sweep's remarks, comes
// when the client closes its side of the connection, or dies.
type surveyRequest struct {
	// Session is a pluginv1.Session in its wire form.
	Session []byte `json:"session"`
	Top     []byte `json:"top"`
	// Inode is that of Top, in case the keeper sees other mounts than the client.
	Inode uint64 `json:"inode"`
}

type reply struct {
	Error string `json:"error,omitempty"`
	// The paths are bytes, since JSON would change one that is not UTF-8.
	ReadOnly  [][]byte `json:"read_only,omitempty"`
	Hidden    [][]byte `json:"hidden,omitempty"`
	Worktrees [][]byte `json:"worktrees,omitempty"`
	Remarks   []string `json:"remarks,omitempty"`
}

type server struct {
	mu    sync.Mutex
	trees map[string]*survey.Tree
}

// Main runs the keeper of the folder dir. It prints its process id when it is ready.
func Main(dir string) error {
	if filepath.Base(filepath.Dir(dir)) != Folder {
		return fmt.Errorf("%s is not a keeper's folder", dir)
	}
	defer RemoveAll(dir)
	signal.Ignore(os.Interrupt, syscall.SIGHUP, syscall.SIGTERM) // it must outlast the runs
	debug.SetGCPercent(50)
	RaiseLoopback()
	var listener *net.UnixListener
	err := withSocketPath(dir, func(address *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	fmt.Println(os.Getpid())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = listener.Close()
	}()

	s := &server{trees: map[string]*survey.Tree{}}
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
	defer func() { _ = conn.Close() }()
	var req request
	line, err := bufio.NewReader(conn).ReadBytes('\n')
	switch err = errors.Join(err, json.Unmarshal(line, &req)); {
	case err != nil:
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
}

func (s *server) survey(conn *net.UnixConn, req *surveyRequest) error {
	var session pluginv1.Session
	if err := proto.Unmarshal(req.Session, &session); err != nil {
		return err
	}
	top := string(req.Top)
	if stamp.Of(top).Inode != req.Inode {
		return errors.New("the keeper sees another folder at that path")
	}
	config := session.GetSettings().GetConfigJson()
	taken, err := s.tree(top).Take(context.Background(), sdk.SessionFromProto(&session), config)
	if err != nil {
		return err
	}
	replies := json.NewEncoder(conn)
	found := reply{ReadOnly: toBytes(taken.ReadOnly), Hidden: toBytes(taken.Hidden), Worktrees: toBytes(taken.Worktrees)}
	if err := replies.Encode(found); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, conn)
	return replies.Encode(reply{Remarks: taken.Sweep()})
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
