package hub

import (
	"context"
	"os"
	"time"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/internal/stamp"
)

// pollInterval is how often the host looks for changed files. A look is a few
// stat calls, and unlike a watcher it follows links and folders yet to be made.
const pollInterval = 400 * time.Millisecond

// Watch keeps the Hub in step with config.toml, the plugin folders and the
// files that project tools come from, until ctx ends. A signal on now makes it
// look at once.
func (h *Hub) Watch(ctx context.Context, now <-chan os.Signal) {
	for ticks := time.Tick(pollInterval); ; {
		forced := false
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		case <-now:
			forced = true
		}
		h.reload(ctx, forced)
		for _, a := range h.liveAgents() {
			a.cancelCallsIfStopped()
			a.announceChanges(ctx)
		}
	}
}

// AwaitSlow waits for the plugins that were too slow for the Catalog, takes
// them in, and reports whether there were any.
func (h *Hub) AwaitSlow(ctx context.Context) bool {
	if !h.Catalog().AwaitSlow(ctx) {
		return false
	}
	h.reload(ctx, false)
	return true
}

func (h *Hub) reload(ctx context.Context, forced bool) {
	h.loading.Lock()
	defer h.loading.Unlock()
	cfg := h.Catalog().Config
	// An editor may empty or remove the file on its way to saving it, and an
	// empty config lifts restrictions. So a change must stand for one look.
	now := stamp.Of(cfg.Dirs.File())
	steady := now == h.seenStamp
	h.seenStamp = now
	if forced || steady && now != h.configStamp {
		h.configStamp = now
		next, err := config.Load(cfg.Dirs, h.flags)
		if err != nil {
			h.log.Error("the new config is not used, and the old one stays", "error", err)
			next = cfg.AfterFailedEdit(err)
		}
		cfg = next
	}
	h.load(ctx, cfg)
}
