package rig

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"

	"github.com/lds/lds/sdk/sdktest"
)

// FakeGitHub logs gh in to an API on a unix socket, which gives one answer to
// every request until the test ends.
func (w *World) FakeGitHub(answer string) {
	w.t.Helper()
	sdktest.Need(w.t, "gh")
	dir := w.SocketDir()
	listener, err := net.Listen("unix", filepath.Join(dir, "api"))
	w.Must(err)
	server := &http.Server{Handler: http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprint(out, answer)
	})}
	go func() { _ = server.Serve(listener) }()
	w.t.Cleanup(func() { _ = server.Close() })

	sdktest.WriteFiles(w.t, dir,
		map[string]string{"config.yml": "version: 1\nhttp_unix_socket: " + listener.Addr().String() + "\n"})
	w.Setenv("GH_CONFIG_DIR", dir)
	w.Setenv("GH_TOKEN", "fake")
	w.Setenv("GH_TELEMETRY", "0")
	w.Setenv("GH_NO_UPDATE_NOTIFIER", "1")
}
