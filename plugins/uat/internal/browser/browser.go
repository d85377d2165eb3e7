// Package browser carries out a test's steps in Chrome or Chromium.
//
//   - Each test has a fresh browser context of 1280×900. Alerts are accepted, and downloads denied.
//   - A target that is no CSS selector is a field's label, placeholder, name or id, or else the shortest text that
//     holds it.
//   - A click uses the mouse, and text is typed key by key. Date and colour fields are set directly.
//   - A wait with no target takes a bare number as seconds if it is under 100, and otherwise as milliseconds. It
//     sleeps for at most 60 s.
//   - assert_text ignores spacing. With a target and no value, it looks for the target's words in the page.
//   - A step fails if it has nothing to look for, or leads to a page that does not load or has a status of 400 or
//     more. The last 20 console errors and failed requests are kept.
package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// The size of the viewport.
const (
	Width  = 1280
	Height = 900
)

// callTimeout bounds a single exchange with the browser.
const callTimeout = 30 * time.Second

// Options say how to start and drive the browser.
type Options struct {
	// Program is the browser. Without it, the usual ones are tried.
	Program string
	// Profile is its data folder. Without it, a new one is made and removed.
	Profile  string
	Headless bool
	// LoopbackOnly keeps every request on this machine.
	LoopbackOnly bool
	// Debuggable opens a DevTools port for other programs: Port, or a free one.
	// Otherwise the browser is reached only through a pipe.
	Debuggable bool
	Port       int
	// StepTimeout bounds the wait for an element, and LoadTimeout for a page.
	StepTimeout, LoadTimeout time.Duration
}

// A Browser is a running browser of our own.
type Browser struct {
	// Product is its name and version.
	Product string
	// Port is its DevTools port, or 0.
	Port int

	options Options
	ctx     context.Context
	stop    func()
	// socket is where the browser listens for its own later launches, if it does.
	socket string
}

// Find returns the path of program, or of the first usual browser if that is empty.
func Find(program string) (string, error) {
	candidates := []string{program}
	if program == "" {
		candidates = []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome"}
		for _, dir := range []string{"/Applications", filepath.Join(os.Getenv("HOME"), "Applications")} {
			for _, app := range []string{"Google Chrome", "Chromium"} {
				candidates = append(candidates, filepath.Join(dir, app+".app/Contents/MacOS", app))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	if program != "" {
		return "", fmt.Errorf("UAT_CHROME_BIN names %s, which is not a program", program)
	}
	return "", errors.New("neither Chrome nor Chromium was found; install one, or set UAT_CHROME_BIN")
}

// Launch starts a browser, which ends with ctx at the latest.
func Launch(ctx context.Context, o Options) (*Browser, error) {
	program, err := Find(o.Program)
	if err != nil {
		return nil, err
	}
	profile := o.Profile
	// chromedp adds --no-sandbox for root alone.
	flags := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WindowSize(Width, Height), chromedp.StartTimeout(45*time.Second),
		chromedp.Flag("headless", o.Headless), chromedp.Flag("disable-gpu", o.Headless),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) {
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that Ctrl-C is not taken for a crash
			if o.Debuggable {
				cmd.Args = append(cmd.Args, "--remote-debugging-port="+strconv.Itoa(o.Port))
			}
			for _, arg := range cmd.Args {
				if dir, ok := strings.CutPrefix(arg, "--user-data-dir="); ok {
					profile = dir
				}
			}
		}))
	if profile != "" {
		flags = append(flags, chromedp.UserDataDir(profile))
	}
	var wall net.Listener
	if o.LoopbackOnly {
		if wall, err = raiseWall(); err != nil {
			return nil, err
		}
		flags = append(flags, wallFlags(wall)...)
	}

	ctx, stopProcess := chromedp.NewExecAllocator(ctx, flags...)
	ctx, disconnect := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))
	b := &Browser{options: o, ctx: ctx, stop: func() {
		disconnect()
		stopProcess()
		if wall != nil {
			_ = wall.Close()
		}
	}}
	version, err := chromedp.CallBrowser(ctx, cdpbrowser.GetVersion, cdp.Empty{})
	if err == nil { // otherwise the profile may be another browser's
		b.socket, _ = os.Readlink(filepath.Join(profile, "SingletonSocket"))
	}
	b.Product, b.Port = version.Product, o.Port
	if err == nil && o.Debuggable && o.Port == 0 {
		b.Port, err = chosenPort(profile)
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	return b, nil
}

func chosenPort(profile string) (port int, err error) {
	for range 100 {
		var data []byte
		if data, err = os.ReadFile(filepath.Join(profile, "DevToolsActivePort")); err == nil {
			if _, err = fmt.Sscanln(string(data), &port); err == nil {
				break
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	return port, err
}

// Alive reports whether the browser still answers.
func (b *Browser) Alive() bool {
	ctx, cancel := context.WithTimeout(b.ctx, callTimeout)
	defer cancel()
	_, err := chromedp.CallBrowser(ctx, cdpbrowser.GetVersion, cdp.Empty{})
	return err == nil
}

// Close ends the browser, and waits until it has gone.
func (b *Browser) Close() {
	b.stop()
	if !filepath.IsAbs(b.socket) {
		return
	}
	// The browser is killed, and so leaves the temp folder that it made for its socket.
	dir := filepath.Dir(b.socket)
	for _, path := range []string{b.socket, filepath.Join(dir, "SingletonCookie"), dir} {
		_ = os.Remove(path)
	}
}
