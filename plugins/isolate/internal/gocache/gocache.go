// Package gocache lets Go read the user's build cache, and write only the project's. It is the program that
// GOCACHEPROG names, and runs inside the confinement.
//
// Copying the user's cache could take minutes, and an overlay would copy each entry that Go touches. Both folders
// have the layout of Go's own cache, so a Go that is too old for GOCACHEPROG shares the project's.
package gocache

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Command is the argument that makes the wrapper's program this one. The project's folder and the user's follow it.
const Command = "gocache"

// A request and a response are the messages of `go doc cmd/go/internal/cacheprog`.
type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Serve answers Go's requests until it closes the cache.
func Serve(in io.Reader, out io.Writer, own, users string) error {
	requests, responses := bufio.NewReaderSize(in, 64<<10), json.NewEncoder(out)
	reply := response{KnownCommands: []string{"get", "put", "close"}}
	for {
		if err := responses.Encode(reply); err != nil {
			return err
		}
		var req request
		line, err := nextLine(requests)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err = cmp.Or(err, json.Unmarshal(line, &req)); err != nil {
			return err
		}
		switch req.Command {
		case "get":
			if reply = get(own, req.ActionID); reply.Miss {
				reply = get(users, req.ActionID)
			}
		case "put":
			reply = put(own, req, requests)
		default:
			reply = response{}
		}
		reply.ID = req.ID
	}
}

func nextLine(r *bufio.Reader) ([]byte, error) {
	for {
		if line, err := r.ReadBytes('\n'); err != nil || len(line) > 1 {
			return line, err
		}
	}
}

// entryPath returns where a cache has an action's entry, whose kind is "a", or an output, whose kind is "d".
func entryPath(dir string, id []byte, kind string) string {
	digits := hex.EncodeToString(id)
	return filepath.Join(dir, digits[:min(2, len(digits))], digits+"-"+kind)
}

func get(dir string, action []byte) response {
	entry, err := os.ReadFile(entryPath(dir, action, "a"))
	if err != nil {
		return response{Miss: true}
	}
	var found response
	var named []byte
	var nanoseconds int64
	_, err = fmt.Sscanf(string(entry), "v1 %x %x %d %d", &named, &found.OutputID, &found.Size, &nanoseconds)
	found.DiskPath = entryPath(dir, found.OutputID, "d")
	info, statErr := os.Stat(found.DiskPath)
	if err != nil || statErr != nil || !info.Mode().IsRegular() || info.Size() != found.Size {
		return response{Miss: true}
	}
	found.Time = new(time.Unix(0, nanoseconds))
	return found
}

func put(dir string, req request, requests *bufio.Reader) response {
	var body []byte
	if req.BodySize > 0 {
		// The body is a line of its own, in quotes.
		line, err := nextLine(requests)
		if err != nil || len(line) < 3 {
			return response{Err: "the body is missing"}
		}
		if body, err = base64.StdEncoding.AppendDecode(nil, line[1:len(line)-2]); err != nil {
			return response{Err: err.Error()}
		}
	}
	path := entryPath(dir, req.OutputID, "d")
	entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", req.ActionID, req.OutputID, len(body), time.Now().UnixNano())
	err := write(path, body)
	if err == nil {
		err = write(entryPath(dir, req.ActionID, "a"), entry)
	}
	if err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: path}
}

// write replaces a file in one step, since other builds share the cache.
func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
