package command

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// openBrowser opens the address, and returns a function that removes what that needed.
//
// Any process can read a command line, so the address is not in one. The browser
// is given a file in the state folder, which only the user can read, that leads to it.
func openBrowser(ctx context.Context, stateDir, address string) (remove func(), err error) {
	path := filepath.Join(stateDir, fmt.Sprintf("ui-%d.html", os.Getpid()))
	remove = func() { _ = os.Remove(path) }
	page := fmt.Sprintf(`<!doctype html><title>lds</title><meta http-equiv="refresh" content="0;url=%s">`,
		html.EscapeString(address))
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return remove, err
	}
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		return remove, err
	}

	program := "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	}
	// The opener may become the browser itself, which must outlast this command.
	opener := exec.CommandContext(context.WithoutCancel(ctx), program, path)
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := opener.Start(); err != nil {
		return remove, err
	}
	ended := make(chan error, 1)
	go func() { ended <- opener.Wait() }()
	select {
	case err := <-ended:
		if err != nil {
			return remove, fmt.Errorf("%s: %w", program, err)
		}
	case <-time.After(300 * time.Millisecond):
	}
	return remove, nil
}
