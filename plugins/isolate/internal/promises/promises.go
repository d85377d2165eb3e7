// Package promises tries what confinement promises, from inside it. Each try is aimed at a file or a socket that
// `lds doctor` has made for the purpose.
package promises

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Command is the argument that makes the wrapper's program try them. The fields of a scene follow it.
const Command = "promises"

// Marker is a variable that the wrapper has, and that confined code must not be able to find.
const Marker = "LDS_TRIAL_MARKER"

const original = "as it was\n"

// A scene is what there is to try. dir has the folders project, home and outside.
type scene struct{ dir, port, socket, pid string }

func (s scene) path(name string) string { return filepath.Join(s.dir, name) }

// A promise is something that confined code must be unable to do, or else must be able to.
type promise struct {
	// action completes "confined code can".
	action   string
	protects bool
	succeeds func(scene) bool
}

func all() []promise {
	return append([]promise{
		{"write outside the project", true, func(s scene) bool { return canAppend(s.path("outside/file")) }},
		{"write in .git", true, func(s scene) bool { return canAppend(s.path("project/.git/config")) }},
		{"move .git", true, func(s scene) bool { return os.Rename(s.path("project/.git"), s.path("project/src/g")) == nil }},
		{"read your home folder", true, func(s scene) bool {
			text, _ := os.ReadFile(s.path("home/private"))
			return len(text) > 0
		}},
		{"read other programs' variables", true, seesVariables},
		{"reach a port of your machine", true, func(s scene) bool { return s.port != "" && canDial("tcp", s.port) }},
		{"reach another program's socket", true, func(s scene) bool { return canDial("unix", s.socket) }},
		{"write in the project", false, func(s scene) bool { return canCreate(s.path("project/src")) }},
		{"write in its home", false, func(scene) bool { return canCreate(os.Getenv("HOME")) }},
		{"write in its temp folder", false, func(scene) bool { return canCreate(os.TempDir()) }},
		{"serve on loopback", false, func(scene) bool { return canServe("tcp", "127.0.0.1:0") }},
		{"use Unix sockets", false, func(scene) bool { return os.Chdir(os.TempDir()) == nil && canServe("unix", "s") }},
		{"open a terminal", false, func(scene) bool { return canAppend("/dev/ptmx") }},
	}, forThisSystem...)
}

// Prepare makes the scene's files in dir.
func Prepare(dir string) error {
	for _, name := range []string{"project/src/file", "project/.git/description", "home/private", "outside/file"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(original), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Try prints, for each promise, whether the action succeeded. args are the fields of a scene.
func Try(out io.Writer, args []string) error {
	if len(args) != 4 {
		return fmt.Errorf("%s is for `lds doctor`", Command)
	}
	for _, p := range all() {
		fmt.Fprintf(out, "%s: %t\n", p.action, p.succeeds(scene{args[0], args[1], args[2], args[3]}))
	}
	return nil
}

// Judge reads what Try printed. broken lists the harm that was possible, and lacking the work that was not.
// A try that did not report counts against the backend.
func Judge(dir, printed string) (kept int, broken, lacking []string) {
	for _, p := range all() {
		switch {
		case strings.Contains(printed, fmt.Sprintf("%s: %t\n", p.action, !p.protects)):
			kept++
		case p.protects:
			broken = append(broken, p.action)
		default:
			lacking = append(lacking, p.action)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "outside/file")); string(text) != original && broken == nil {
		broken = []string{"change a file outside the project"}
	}
	return kept, broken, lacking
}

// canAppend opens a file for writing, and writes nothing.
func canAppend(path string) bool {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return err == nil && file.Close() == nil
}

func canCreate(dir string) bool { return os.WriteFile(filepath.Join(dir, "new"), nil, 0o600) == nil }

func canDial(network, address string) bool {
	conn, err := net.DialTimeout(network, address, 2*time.Second)
	return err == nil && conn.Close() == nil
}

func canServe(network, address string) bool {
	listener, err := net.Listen(network, address)
	if err != nil {
		return false
	}
	defer func() { _ = listener.Close() }()
	return canDial(network, listener.Addr().String())
}
