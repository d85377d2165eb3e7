// Package link carries messages, and open files with them, between a process and one that it has started.
//
// A link is a Unix stream socket. Its messages are a stream of package gob, which keeps text that is not UTF-8 as it
// is. The files of a message come with its first byte.
package link

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// maxFiles is the most files that one message can bring.
const maxFiles = 3

// A Link is one end. One goroutine may send while another receives.
type Link struct {
	conn     *net.UnixConn
	incoming *incoming
	decoder  *gob.Decoder
	outgoing *bytes.Buffer
	encoder  *gob.Encoder
}

// New returns a link, and the file of its other end, for the process that is to be started.
func New() (*Link, *os.File, error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "link"), os.NewFile(uintptr(ends[1]), "link")
	defer func() { _ = ours.Close() }()
	l, err := Open(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return l, theirs, nil
}

// Open returns the link whose end this process was given. The caller may then close file.
func Open(file *os.File) (*Link, error) {
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("a link must be a Unix socket"), conn.Close())
	}
	in, out := &incoming{conn: socket}, new(bytes.Buffer)
	return &Link{conn: socket, incoming: in, decoder: gob.NewDecoder(in), outgoing: out, encoder: gob.NewEncoder(out)}, nil
}

// Send sends a message, with up to three files, which stay the caller's to close. No other message with files may be
// on its way.
func (l *Link) Send(message any, files ...*os.File) error {
	l.outgoing.Reset()
	if err := l.encoder.Encode(message); err != nil {
		return err
	}
	var rights []byte
	if len(files) > 0 {
		var numbers []int
		for _, file := range files {
			numbers = append(numbers, int(file.Fd()))
		}
		rights = syscall.UnixRights(numbers...)
	}
	sent, _, err := l.conn.WriteMsgUnix(l.outgoing.Bytes(), rights, nil)
	if err == nil && sent < l.outgoing.Len() {
		_, err = l.conn.Write(l.outgoing.Bytes()[sent:])
	}
	return err
}

// Receive waits for the next message, and returns its files. message must point to a zero value.
// It fails once the other end has stopped sending.
func (l *Link) Receive(message any) ([]*os.File, error) {
	if err := l.decoder.Decode(message); err != nil {
		return nil, err
	}
	files := l.incoming.files
	l.incoming.files = nil
	return files, nil
}

// StopSending tells the other end that nothing more will come. Its answers can still be received.
func (l *Link) StopSending() { _ = l.conn.CloseWrite() }

// Close ends the link, and any Receive that is waiting.
func (l *Link) Close() { _ = l.conn.Close() }

// incoming reads a socket, and keeps the files that arrive.
type incoming struct {
	conn  *net.UnixConn
	files []*os.File
}

func (in *incoming) Read(text []byte) (int, error) {
	control := make([]byte, syscall.CmsgSpace(4*maxFiles))
	length, controlLength, _, _, err := in.conn.ReadMsgUnix(text, control)
	if err != nil {
		return 0, err
	}
	if length == 0 {
		return 0, io.EOF
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLength])
	for _, message := range messages {
		numbers, _ := syscall.ParseUnixRights(&message) // other kinds bring no files
		for _, number := range numbers {
			in.files = append(in.files, os.NewFile(uintptr(number), "received"))
		}
	}
	return length, err
}
