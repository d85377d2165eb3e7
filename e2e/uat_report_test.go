package e2e

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lds/lds/sdk/sdktest"
)

func TestUATReportShowsAFailureFarDownThePageOnAPhone(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><input id="user"><div style="height: 5000px"></div>
			<p id="total" style="background: #f00; height: 200px">3</p><div style="height: 5000px"></div>`)
	}))
	defer site.Close()
	w, dir := uatWorld(t)
	w.Setenv("UAT_CHROME_BIN", sdktest.Need(t, "chromium"))
	w.Setenv("UAT_STEP_TIMEOUT_MS", "1")
	id := queueTest(w.Serve("--plugins", "uat"), "Total", site.URL,
		"type|#user|alice", "assert_text|#total|4", "type|#other|hunter22")
	equal(t, "the worker's exit status", w.LDS("uat", "worker", "--once", "--loopback-only").Exit, 1)

	shot, err := png.Decode(bytes.NewReader([]byte(sdktest.ReadFile(t, dir, "results/screenshots", id, "step-1.png"))))
	w.Must(err)
	red, green, _, _ := shot.At(shot.Bounds().Dx()/2, shot.Bounds().Dy()/2).RGBA()
	equal(t, "the failing element is in the middle of the screenshot", red > 0xf000 && green == 0, true)

	w.Run(w.Host, "uat", "report", "--out", "report.html")
	ctx := browser(t, w)
	w.Must(chromedp.Do(ctx, chromedp.EmulateViewport(390, 720), chromedp.Navigate("file://"+w.Dir+"/report.html")))
	sdktest.Contains(t, look(ctx, w, chromedp.Text(chromedp.CSS("main"))), "“alice”", "#other “[hidden]”")
	width := chromedp.Evaluate[int](`document.querySelector("img").width`)
	equal(t, "the screenshot fits at first", look(ctx, w, width) < 390, true)
	w.Must(chromedp.Do(ctx, chromedp.Click(chromedp.CSS("img"))))
	equal(t, "its width after a tap", look(ctx, w, width), shot.Bounds().Dx())
	w.Must(os.WriteFile(filepath.Join(t.ArtifactDir(), "phone.png"), look(ctx, w, chromedp.CaptureScreenshot()), 0o644))
}
