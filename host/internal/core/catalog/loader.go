package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// maxWait is the longest that a slow plugin holds up a Catalog or a List.
const maxWait = 2700 * time.Millisecond

// A Loader makes Catalogs, each from the binaries on disk at the time, and
// owns the plugin processes. It is not safe for concurrent use.
type Loader struct {
	// own serves the host's own tools.
	own     pluginv1.PluginServiceServer
	serve   supervisor.RequestHandler
	log     hclog.Logger
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	plugins map[launch.Binary]*supervisor.Plugin
	entries map[string]*Entry
	last    *Catalog
	// tables are those of config.toml that a plugin has read, even one that is gone by now.
	tables []string
}

// NewLoader returns a Loader, which must be closed.
func NewLoader(own pluginv1.PluginServiceServer, serve supervisor.RequestHandler, log hclog.Logger) *Loader {
	l := &Loader{
		own:     own,
		serve:   serve,
		log:     log,
		plugins: map[launch.Binary]*supervisor.Plugin{},
		entries: map[string]*Entry{},
		last:    &Catalog{},
	}
	l.life, l.end = context.WithCancel(context.Background())
	return l
}

// Load returns the Catalog for cfg, which is the last one if nothing has
// changed. A plugin that finds a fault in its config is left out, and one whose
// new binary does not work stays as it was.
func (l *Loader) Load(ctx context.Context, cfg *config.Config) *Catalog {
	ownTools := sync.OnceValue(func() []*pluginv1.Tool {
		own, _ := l.own.Describe(ctx, &pluginv1.DescribeRequest{Settings: cfg.Settings}) // a test covers its faults
		return own.GetManifest().GetTools()
	})
	if cfg != l.last.Config {
		l.workers.Go(func() { ownTools() }) // while the plugins' manifests are read
	}
	chosen, consulted := l.choose(ctx, cfg)
	wanted := l.tellOfBlockedGateways(ctx, chosen, cfg)
	next := &Catalog{Config: cfg, leftOut: consulted}
	admit := func(e *Entry) error {
		await(ctx, e.described, e.began.Add(maxWait))
		if err := e.outcome(); err != nil {
			return err
		}
		warnings, err, fatal := e.configProblems(cfg)
		next.Fault = cmp.Or(next.Fault, fatal) // plugins may share a table
		next.Warnings = append(next.Warnings, warnings...)
		if err == nil {
			next.Entries = append(next.Entries, e)
		}
		return err
	}
	for _, e := range wanted {
		err := admit(e)
		if err == nil {
			continue
		}
		// The old binary is asked again, since cfg may forbid what it offered.
		isOlder := func(old *Entry) bool { return old.Name == e.Name && old.Binary != e.Binary }
		if i := slices.IndexFunc(l.last.Entries, isOlder); i >= 0 && admit(l.entry(l.last.Entries[i].Binary, cfg)) == nil {
			err = fmt.Errorf("%w; the earlier version goes on serving", err)
		}
		next.Skipped = append(next.Skipped, Skipped{Name: e.Name, Path: e.Path, Reason: err, entry: e})
	}

	sameReason := func(a, b Skipped) bool { return a.Path == b.Path && a.Reason.Error() == b.Reason.Error() }
	if cfg != l.last.Config || !slices.Equal(next.Entries, l.last.Entries) ||
		!slices.EqualFunc(next.Skipped, l.last.Skipped, sameReason) {
		next.Fault = errors.Join(l.unknownKeys(cfg, slices.Concat(wanted, consulted)), next.Fault)
		next.index(ownTools())
		l.last = next
	}
	l.retireAllBut(slices.Concat(chosen, wanted, consulted, next.Entries))
	return l.last
}

// choose returns the plugins to serve: those that cfg allows, and one that confines.
// The others are consulted only if their manifests are needed, to find that one
// or one that checks, or to tell their tables in the config from mistakes.
func (l *Loader) choose(ctx context.Context, cfg *config.Config) (wanted, consulted []*Entry) {
	var others []launch.Binary
	for _, b := range launch.Discover(cfg.Dirs.Search(), cfg.Attach) {
		if cfg.AllowsPlugin(b.Name) {
			wanted = append(wanted, l.entry(b, cfg))
		} else {
			others = append(others, b)
		}
	}
	confines := func(e *Entry) bool { return e.awaitManifest(ctx).GetConfines() }
	checks := func(e *Entry) bool { return e.awaitManifest(ctx).GetChecks() }
	confined := func() bool { return cfg.Settings.GetIsolation() == "" || slices.ContainsFunc(wanted, confines) }
	if len(others) == 0 || confined() && slices.ContainsFunc(wanted, checks) && l.unknownKeys(cfg, wanted) == nil {
		return wanted, nil
	}
	for _, b := range others {
		consulted = append(consulted, l.entry(b, cfg))
	}
	for _, e := range consulted {
		if confines(e) && !confined() {
			wanted = append(wanted, e)
		}
	}
	return wanted, consulted
}

// tellOfBlockedGateways returns the entries. If confined code can reach no gateway, those
// that have one are described again, so that they can list tools in its place.
func (l *Loader) tellOfBlockedGateways(ctx context.Context, entries []*Entry, cfg *config.Config) []*Entry {
	if !slices.ContainsFunc(entries, func(e *Entry) bool { return e.awaitManifest(ctx).GetBlocksGateways() }) {
		return entries
	}
	blocked := *cfg
	blocked.Settings = proto.CloneOf(cfg.Settings)
	blocked.Settings.GatewaysBlocked = true
	entries = slices.Clone(entries)
	for i, e := range entries {
		if e.awaitManifest(ctx).GetHasGateway() {
			entries[i] = l.entry(e.Binary, &blocked)
		}
	}
	return entries
}

// unknownKeys reports the top-level keys of the config that none of entries reads.
func (l *Loader) unknownKeys(cfg *config.Config, entries []*Entry) error {
	someUnheard := false
	for _, e := range entries {
		manifest := e.awaitManifest(l.life)
		someUnheard = someUnheard || manifest == nil
		for _, table := range manifest.GetConfigTables() {
			if !slices.Contains(l.tables, table) {
				l.tables = append(l.tables, table)
			}
		}
	}
	return cfg.UnknownKeys(l.tables, someUnheard)
}

// entry returns the Entry for b under cfg, which may still be on its way.
func (l *Loader) entry(b launch.Binary, cfg *config.Config) *Entry {
	key, attempt := entryKey(b, cfg), 0
	if e := l.entries[key]; e != nil {
		if !e.dueForRetry() {
			return e
		}
		attempt = e.attempt + 1
	}
	if l.plugins[b] == nil {
		l.plugins[b] = supervisor.New(b, l.log)
		l.plugins[b].Serve = l.serve
	}
	e := &Entry{
		Plugin: l.plugins[b], key: key, attempt: attempt, began: time.Now(),
		cache:     cache{dir: filepath.Join(cfg.Dirs.Cache, "manifests")},
		described: make(chan struct{}),
		projects:  map[projectKey]*projectState{},
	}
	l.entries[key] = e
	if !e.recall() {
		l.workers.Go(func() { e.describe(l.life, cfg.Settings) })
	}
	return e
}

// retireAllBut lets the plugins that are no longer wanted finish their work, then ends them.
func (l *Loader) retireAllBut(keep []*Entry) {
	maps.DeleteFunc(l.entries, func(_ string, e *Entry) bool { return !slices.Contains(keep, e) })
	for b, p := range l.plugins {
		if slices.ContainsFunc(keep, func(e *Entry) bool { return e.Plugin == p }) {
			continue
		}
		delete(l.plugins, b)
		l.workers.Go(func() {
			// A call may have chosen this plugin from the last Catalog just now.
			await(l.life, nil, time.Now().Add(maxWait+time.Second))
			p.Drain(l.life)
			p.Close()
		})
	}
}

// Close ends every plugin, and returns when they have gone.
func (l *Loader) Close() {
	l.end()
	for _, p := range l.plugins {
		l.workers.Go(p.Close)
	}
	l.workers.Wait()
}
