// Package hub is the middle of the host. It takes an agent's calls through
// session and policy to a plugin, whatever transport they came by.
package hub

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/sessiontools"
	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Hub holds what all agents of one host share. It is safe for concurrent use.
type Hub struct {
	log     hclog.Logger
	flags   config.Flags
	own     hosting.Server
	audit   audit.Log
	records chan func()
	catalog atomic.Pointer[catalog.Catalog]
	said    sync.Map     // warnings already logged
	calls   atomic.Int64 // how many are in progress
	// pluginsRuns has, by its id, what stops the wait for the death of the plugin that began a run.
	pluginsRuns sync.Map

	loading     sync.Mutex
	loader      *catalog.Loader
	configStamp stamp.Stamp // of config.toml when it was last read
	seenStamp   stamp.Stamp // and at the last look

	mu     sync.Mutex
	agents []*Agent
}

// New loads the config and the plugins' manifests. The Hub must be closed.
func New(ctx context.Context, flags config.Flags, log hclog.Logger) (*Hub, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	h := &Hub{
		log:         log,
		flags:       flags,
		own:         hosting.NewServer(sessiontools.Plugin(), log),
		audit:       audit.Open(dirs.State),
		configStamp: stamp.Of(dirs.File()),
	}
	cfg, err := config.Load(dirs, flags)
	if err != nil {
		return nil, err
	}
	h.records = make(chan func(), maxUnrecorded)
	go func() {
		h.audit.CollectUnfinished()
		for write := range h.records {
			write()
		}
	}()
	h.own.AnswerWith(h.answer)
	h.loader = catalog.NewLoader(h.own, h.answer, log)
	h.load(ctx, cfg)
	if fault := h.Catalog().Fault; fault != nil {
		h.Close()
		return nil, fault
	}
	return h, nil
}

// Catalog returns the config and the plugins now in service.
func (h *Hub) Catalog() *catalog.Catalog { return h.catalog.Load() }

func (h *Hub) load(ctx context.Context, cfg *config.Config) {
	next := h.loader.Load(ctx, cfg)
	last := h.catalog.Swap(next)
	if last == next {
		return
	}
	if last != nil {
		var names []string
		for _, e := range next.Entries {
			names = append(names, e.Name+"@"+e.Manifest.GetVersion())
		}
		h.log.Info("reloaded", "mode", cfg.Mode, "plugins", strings.Join(names, ","))
	}
	if last != nil && next.Fault != nil {
		h.log.Error("no tool runs until the config is fixed", "error", next.Fault)
	}
	for _, warning := range next.Warnings {
		h.warnOnce(warning)
	}
	for _, s := range next.Skipped {
		h.warnOnce("skipped " + s.Path + ": " + s.Reason.Error())
	}
}

func (h *Hub) warnOnce(warning string) {
	if _, said := h.said.LoadOrStore(warning, true); !said {
		h.log.Warn(warning)
	}
}

// Programs names the outside programs that the plugins run.
func (h *Hub) Programs() (names []string) {
	for _, e := range h.Catalog().Entries {
		for _, program := range e.Manifest.GetPrograms() {
			if !slices.Contains(names, program.GetName()) {
				names = append(names, program.GetName())
			}
		}
	}
	return names
}

// Busy reports whether a call is in progress.
func (h *Hub) Busy() bool { return h.calls.Load() > 0 }

// Drain waits until the plugins have finished their background work, or ctx ends.
func (h *Hub) Drain(ctx context.Context) {
	for _, e := range h.Catalog().Entries {
		e.Drain(ctx)
	}
	_, _ = h.own.Drain(ctx, &pluginv1.DrainRequest{})
}

// Close ends the plugins, and then frees the agents' claims.
func (h *Hub) Close() {
	// The host's own runs need the plugins to record their end.
	ending, cancel := context.WithTimeout(context.Background(), endOwnerTimeout)
	defer cancel()
	_ = h.own.Shutdown(ending)
	h.loading.Lock()
	defer h.loading.Unlock()
	h.loader.Close()
	// Calls end with their plugins, and are then put on record.
	for giveUp := time.Now().Add(time.Second); h.Busy() && time.Now().Before(giveUp); {
		time.Sleep(time.Millisecond)
	}
	for _, a := range h.liveAgents() {
		a.Close()
	}
	h.flushRecords()
}

func (h *Hub) admit(a *Agent) *Agent {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.agents = append(h.agents, a)
	return a
}

func (h *Hub) liveAgents() []*Agent {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.agents)
}
