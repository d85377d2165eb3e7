package rig

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
)

// A Console is a running `lds ui`, which ends with the test, and an HTTP client that it has let in.
type Console struct {
	// Address is the one that it printed. Origin is its scheme, host and port, and Base the address of its first page.
	Address, Origin, Base string
	Cmd                   *exec.Cmd
	Client                *http.Client
	w                     *World
}

// UI starts `lds ui` with the given flags.
func (w *World) UI(flags ...string) *Console {
	w.t.Helper()
	c := &Console{Cmd: w.Command(w.Host, append([]string{"ui"}, flags...)...), w: w}
	c.Cmd.Cancel = func() error { return c.Cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := c.Cmd.StdoutPipe()
	w.Must(err)
	w.Must(c.Cmd.Start())
	w.t.Cleanup(c.Stop)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	w.Must(err)
	c.Address = strings.TrimSpace(line)
	c.Origin, _, _ = strings.Cut(c.Address, "/?")

	jar, err := cookiejar.New(nil)
	w.Must(err)
	c.Client = &http.Client{Jar: jar}
	_, first := c.Send(c.Request(http.MethodGet, c.Address, nil))
	base := regexp.MustCompile(`data-address="([^"]+)"`).FindStringSubmatch(first)
	if base == nil {
		w.t.Fatalf("the first page is %s", first)
	}
	c.Base = c.Origin + base[1]
	return c
}

// Stop ends the command, as Ctrl-C does.
func (c *Console) Stop() {
	_ = c.Cmd.Process.Signal(syscall.SIGINT)
	_ = c.Cmd.Wait()
}

// Request returns a request as the page itself would make it.
func (c *Console) Request(method, address string, form url.Values) *http.Request {
	req, err := http.NewRequestWithContext(c.w.t.Context(), method, address, strings.NewReader(form.Encode()))
	c.w.Must(err)
	if method == http.MethodPost {
		req.Header.Set("Origin", c.Origin)
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return req
}

// A Reply is the status and the headers of a response.
type Reply struct {
	Status int
	Header http.Header
}

// Send sends a request with the cookie, and returns the response and its body.
func (c *Console) Send(req *http.Request) (Reply, string) {
	c.w.t.Helper()
	response, err := c.Client.Do(req)
	c.w.Must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	c.w.Must(err)
	return Reply{response.StatusCode, response.Header}, string(body)
}

// Get returns the page at a path below Base.
func (c *Console) Get(path string) string {
	c.w.t.Helper()
	_, body := c.Send(c.Request(http.MethodGet, c.Base+path, nil))
	return body
}

// Post sends a form to a path below Base, and returns the reply.
func (c *Console) Post(path string, form url.Values) string {
	c.w.t.Helper()
	_, body := c.Send(c.Request(http.MethodPost, c.Base+path, form))
	return body
}
