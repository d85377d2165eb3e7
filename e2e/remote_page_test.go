package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// browser starts headless Chromium, which ends with the test.
func browser(t *testing.T, w *rig.World) context.Context {
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(sdktest.Need(t, "chromium")),
		chromedp.Env("HOME="+w.Home),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	return ctx
}

func TestTheApprovalPageInABrowser(t *testing.T) {
	w := probeWorld(t)
	ctx := browser(t, w)
	r := w.ServeHTTP()
	base := strings.TrimSuffix(r.URL, "/mcp")
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		fmt.Fprintf(out, `<!doctype html><p id="back">%s</p><iframe src="%s"></iframe>`,
			html.EscapeString(req.URL.RawQuery), html.EscapeString(req.FormValue("frame")))
	}))
	defer site.Close()

	const name = `<img src=x onerror="document.title='ran'"> & Co`
	registrar := r.Caller("")
	registrar.URL = base + "/oauth/register"
	var registered struct {
		ID string `json:"client_id"`
	}
	w.Must(
		json.Unmarshal(
			[]byte(registrar.Post(fmt.Sprintf(`{"client_name":%q,"redirect_uris":[%q]}`, name, site.URL)).Body),
			&registered,
		),
	)
	page := base + "/oauth/authorize?" + url.Values{
		"client_id": {
			registered.ID,
		},
		"response_type":         {"code"},
		"code_challenge_method": {"S256"},
		"code_challenge":        {strings.Repeat("c", 43)},
	}.Encode()

	w.Must(chromedp.Do(ctx, chromedp.EmulateViewport(390, 720), chromedp.Navigate(page)))
	w.Must(os.WriteFile(filepath.Join(t.ArtifactDir(), "phone.png"), look(ctx, w, chromedp.CaptureScreenshot()), 0o644))
	const nameInView = `scrollY == 0 && document.querySelector("#name").getBoundingClientRect().bottom < innerHeight`
	equal(t, "a phone shows the client's name", look(ctx, w, chromedp.Evaluate[bool](nameInView)), true)
	w.Must(chromedp.Do(ctx, chromedp.EmulateViewport(720, 860)))
	text := func(selector chromedp.CSS) string { return look(ctx, w, chromedp.Text(selector)) }
	sdktest.Contains(t, text("main"), name, strings.TrimPrefix(site.URL, "http://"), w.Dir, "strict", "Read only", "Full")

	const field = chromedp.CSS("#code")
	w.Must(chromedp.Do(ctx, chromedp.Click(chromedp.CSS("[value=full]")), chromedp.SendKeys(field, "wrong\r")))
	equal(t, "after a wrong code", text("[role=alert]"), "That is not the approval code.")
	equal(t, "the choice is kept",
		look(ctx, w, chromedp.Evaluate[bool](`document.querySelector("[value=full]").checked`)), true)
	w.Must(os.WriteFile(filepath.Join(t.ArtifactDir(), "approval.png"), look(ctx, w, chromedp.CaptureScreenshot()), 0o644))
	equal(t, "the typed code is kept", look(ctx, w, chromedp.Evaluate[string](`code.value`)), "wrong")
	look(ctx, w, chromedp.Evaluate[string](`code.value = ""`))
	w.Must(chromedp.Do(ctx, chromedp.SendKeys(field, r.ApprovalCode+"\r")))
	sdktest.Contains(t, text("#back"), "code=", "iss=")
	w.Must(chromedp.Do(ctx, chromedp.Navigate(page), chromedp.Click(chromedp.CSS("[value=deny]"))))
	sdktest.Contains(t, text("#back"), "error=access_denied")

	for framed, want := range map[string]bool{base + "/.well-known/oauth-authorization-server": true, page: false} {
		w.Must(chromedp.Do(ctx, chromedp.Navigate(site.URL+"?frame="+url.QueryEscape(framed))))
		frame := look(ctx, w, chromedp.Nodes(chromedp.CSS("iframe")))[0]
		equal(t, "a frame shows "+framed, frame.ContentDocument != nil && frame.ContentDocument.DocumentURL == framed, want)
	}
}

func TestASecondClickOnAllowKeepsTheGrant(t *testing.T) {
	w := probeWorld(t)
	ctx := browser(t, w)
	r := w.ServeHTTP()
	base, verifier := strings.TrimSuffix(r.URL, "/mcp"), strings.Repeat("v", 43)
	var registered struct {
		ID string `json:"client_id"`
	}
	// The client redeems each code that it is sent, and takes 500 ms to answer the browser.
	tokens := make(chan string, 8)
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if req.FormValue("code") == "" {
			return
		}
		var issued struct {
			Token string `json:"access_token"`
		}
		if reply, err := http.PostForm(base+"/oauth/token", url.Values{
			"grant_type": {"authorization_code"}, "client_id": {registered.ID},
			"code": {req.FormValue("code")}, "code_verifier": {verifier},
		}); err == nil {
			_, _ = json.NewDecoder(reply.Body).Decode(&issued), reply.Body.Close()
		}
		tokens <- issued.Token
		time.Sleep(500 * time.Millisecond)
		fmt.Fprint(out, `<!doctype html><p id="connected">Done</p>`)
	}))
	defer site.Close()
	registrar := r.Caller("")
	registrar.URL = base + "/oauth/register"
	w.Must(json.Unmarshal([]byte(registrar.Post(fmt.Sprintf(`{"redirect_uris":[%q]}`, site.URL)).Body), &registered))
	challenge := sha256.Sum256([]byte(verifier))
	page := base + "/oauth/authorize?" + url.Values{
		"client_id": {registered.ID}, "response_type": {"code"}, "code_challenge_method": {"S256"},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])},
	}.Encode()

	w.Must(chromedp.Do(ctx, chromedp.Navigate(page), chromedp.SendKeys(chromedp.CSS("#code"), r.ApprovalCode)))
	look(ctx, w, chromedp.Evaluate[bool](`const allow = document.querySelector("[value=allow]");
		setTimeout(() => allow.click(), 0); setTimeout(() => allow.click(), 250); true`))
	look(ctx, w, chromedp.Text(chromedp.CSS("#connected")))
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if reply := r.Caller(<-tokens).Post(ping); reply.Status == http.StatusUnauthorized {
		t.Errorf("the grant is gone: %+v", reply)
	}
}

func look[T any](ctx context.Context, w *rig.World, action chromedp.Action[T]) T {
	value, err := chromedp.Run(ctx, action)
	w.Must(err)
	return value
}
