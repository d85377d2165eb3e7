//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestTheConsoleServesOnlyItsOperator(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	allow := "requests/" + request(a, rig.Args{"host": "example.test"}).ID
	c := w.UI("--no-open")
	reply, first := c.Send(c.Request(http.MethodGet, c.Address, nil))
	sdktest.Contains(t, first, "example.test")
	sdktest.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")

	for name, spoil := range map[string]func(*http.Request){
		"another host":   func(r *http.Request) { r.Host = "rebound.test"; r.Header.Set("Origin", "http://rebound.test") },
		"another port":   func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") },
		"no origin":      func(r *http.Request) { r.Header.Del("Origin") },
		"a null origin":  func(r *http.Request) { r.Header.Set("Origin", "null") },
		"no secret path": func(r *http.Request) { r.URL.Path = "/" + allow },
	} {
		req := c.Request(http.MethodPost, c.Base+allow, url.Values{"answer": {"allow"}})
		spoil(req)
		reply, _ := c.Send(req)
		equal(t, name, reply.Status, http.StatusForbidden)
	}
	stranger := *c
	stranger.Client = &http.Client{}
	for _, address := range []string{c.Origin, c.Origin + "/?key=wrong", c.Base, c.Base + "static/page.js"} {
		reply, _ := stranger.Send(c.Request(http.MethodGet, address, nil))
		equal(t, address, reply.Status, http.StatusForbidden)
	}
	stranger.Post(allow, url.Values{"answer": {"allow"}})
	equal(t, "pending", len(pending(w)), 1)

	// A form that is sent twice acts once.
	name := agentNames(w)[0]
	for range 2 {
		c.Post("agents/"+name+"/message", url.Values{"text": {"Only once."}, "once": {"1"}})
	}
	equal(t, "deliveries", strings.Count(nextResult(a), "Only once."), 1)

	other := w.In(filepath.Join(w.Home, "other"))
	other.InitRepo(map[string]string{"x": ""})
	elsewhere := other.UI("--no-open")
	sdktest.Contains(t, elsewhere.Post(allow, url.Values{"answer": {"allow"}}), "nothing was done")
	sdktest.Contains(t, elsewhere.Post("agents/"+name+"/stop", nil), "no agent named")
	sdktest.Contains(t, w.In(w.Home).LDS("ui", "--no-open").Stderr, "no project")
}

func TestAServerOnAnotherPortGainsNothingFromTheConsole(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	id := request(a, rig.Args{"host": "example.test"}).ID
	p := openConsole(t, w)

	// This page is even told the console's path, which an agent's server is not.
	var mu sync.Mutex
	var heard strings.Builder
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		mu.Lock()
		defer mu.Unlock()
		heard.Write(dump)
		fmt.Fprintf(out, `<!doctype html><iframe src=%[1]q></iframe><script type="module">
			const body = new URLSearchParams({answer: "allow"});
			const options = {method: "POST", body, mode: "no-cors", credentials: "include"};
			await fetch(%[1]q + "requests/%[2]s", options).catch(() => {});
			const read = await fetch(%[1]q, {credentials: "include"}).then(r => r.text(), () => "refused");
			document.title = read + " " + document.cookie + document.referrer;
		</script>`, p.Base, id)
	}))
	defer site.Close()
	p.value(fmt.Sprintf("location.href = %q", site.URL))
	p.await(`document.title == "refused" && frames[0].length == 0`)
	equal(t, "pending", len(pending(w)), 1)
	mu.Lock()
	defer mu.Unlock()
	if got := heard.String(); strings.Contains(got, "Cookie") || strings.Contains(got, "Referer: "+p.Origin) {
		t.Errorf("the other server was sent:\n%s", got)
	}
}

func TestConfinedCodeCannotLearnTheConsolesAddress(t *testing.T) {
	w := confinedWorld(t, nil)
	opened := filepath.Join(w.Home, "opened")
	sdktest.WriteFiles(t, w.Home, map[string]string{"bin/xdg-open": "#!/bin/sh\nprintf %s \"$*\" > " + opened + "\n"})
	w.Must(os.Chmod(filepath.Join(w.Home, "bin/xdg-open"), 0o755))
	w.Setenv("PATH", filepath.Join(w.Home, "bin")+":"+os.Getenv("PATH"))
	c := w.UI()
	_, key, _ := strings.Cut(c.Address, "key=")
	sdktest.Eventually(t, "the browser to be opened", func() bool {
		given, _ := os.ReadFile(opened)
		return len(given) > 0
	})
	given := sdktest.ReadFile(t, opened)

	// Even with the console's port allowed, the code has no way in.
	a := w.Serve("--isolate", "--hosts", strings.TrimPrefix(c.Origin, "http://"))
	tried := shell(a, "cat "+given+" /proc/*/cmdline /proc/*/environ; curl -sS --noproxy '' "+c.Origin)
	if strings.Contains(given+tried.Stdout+a.Call("read_file", rig.Args{"path": given}).Text(), key) {
		t.Error("the key is in a command line, or in a file that an agent can read")
	}
	sdktest.Contains(t, tried.Stdout, "Open the whole address")

	p := tab{Console: c, t: t, w: w, ctx: browser(t, w)}
	p.do(chromedp.Navigate("file://" + given))
	p.shows("main", agentNames(w)[0])
	p.do(chromedp.Reload())
	p.shows("main", agentNames(w)[0])
	c.Stop()
	if _, err := os.Stat(given); err == nil {
		t.Error("the file with the address is left")
	}
}
