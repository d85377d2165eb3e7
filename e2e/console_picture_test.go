//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lds/lds/e2e/rig"
)

// `make screenshot` runs this test with -update, and it then writes the README's picture.
func TestTheConsolesFirstScreen(t *testing.T) {
	w := confinedWorld(t, nil)
	w = w.In(filepath.Join(w.Home, "shop"))
	w.InitRepo(map[string]string{
		"cart.js": "export const items = [];\n", "index.html": "<h1>Shop</h1>\n",
		".safe-dev.toml": "test = ['sh', '-c', 'echo ok 1 - an empty cart costs nothing; " +
			"echo ok 2 - tax is rounded once; sleep 600']",
	})
	begin := func(branch, script string) *rig.Agent {
		a := w.Serve("--isolate")
		a.OK("git_worktree_add", rig.Args{"name": branch, "branch": branch})
		a.OK("shell_run", rig.Args{"working_dir": branch, "command": script})
		return a
	}
	coupons := begin("coupons", "seq 24 >> cart.js; seq 58 > coupons.js")
	request(coupons, rig.Args{"host": "api.payments.example", "reason": "The checkout tests call the sandbox API."})
	design := begin("dark-mode", "seq 131 > dark.css; seq 6 > index.html; echo 'export const theme = 1;' > cart.js")
	published := rig.Get[struct{ URL string }](design, "shell_run", rig.Args{
		"working_dir": "dark-mode", "command": "python3 -m http.server 3000", "publish": 3000,
	}).URL
	tax := begin("fix-tax", "seq 17 > tax.js")
	tax.OK("git_commit", rig.Args{"working_dir": "fix-tax", "message": "Round the tax once, on the total"})
	landing := make(chan struct{})
	t.Cleanup(func() { <-landing })
	go func() {
		defer close(landing)
		_, _ = tax.CallTool(t.Context(), "git_land", rig.Args{"working_dir": "fix-tax"})
	}()

	p := openConsole(t, w)
	p.shows("#requests", "api.payments.example")
	p.shows("#agents", "+82", "cart.js", published)
	equal(t, "the link", p.value(`document.querySelector(".address").rel`), "noopener noreferrer")
	p.shows("#landings", "Round the tax once", "ok 2")
	p.shoot("first")
	if *update {
		p.do(chromedp.EmulateViewport(1200, 780))
		w.Must(os.WriteFile(rig.Checkout("docs/ui.png"), look(p.ctx, w, chromedp.CaptureScreenshot()), 0o644))
	}
}
