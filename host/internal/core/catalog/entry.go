package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// An Entry is one plugin binary under one configuration.
type Entry struct {
	*supervisor.Plugin
	// Manifest is what the plugin offers.
	Manifest *pluginv1.Manifest

	key   string
	cache cache
	began time.Time
	// described is closed once Manifest or err is set.
	described chan struct{}
	err       error
	attempt   int
	// leftOut says which tools were taken out of the manifest, and why.
	leftOut []string

	mu       sync.Mutex
	projects map[projectKey]*projectState
}

func entryKey(b launch.Binary, cfg *config.Config) string { return keyOf(b, cfg.Settings) }

// recall takes the manifest from the cache, and reports whether it was there.
func (e *Entry) recall() bool {
	manifest := &pluginv1.Manifest{}
	cached, ok := e.cache.get(e.key, manifest)
	if !ok {
		return false
	}
	e.Manifest, e.leftOut = manifest, cached.LeftOut
	close(e.described)
	return true
}

// describe asks the plugin for the manifest.
func (e *Entry) describe(ctx context.Context, settings *pluginv1.Settings) {
	defer close(e.described)
	e.Manifest, e.err = Describe(ctx, e.Plugin, settings)
	if e.err == nil {
		e.Manifest.Tools, e.leftOut = checkTools(e.Manifest.GetTools())
	}
	if e.err == nil && !e.Attached {
		e.cache.put(e.key, header{Inputs: observe(e.Manifest.GetEnv(), nil), LeftOut: e.leftOut}, e.Manifest)
	}
	if !e.Manifest.GetHasProjectTools() { // else it is about to be asked for them
		e.StopIfUnused()
	}
}

// checkTools returns the tools that can be served, and a sentence for each of the others.
func checkTools(tools []*pluginv1.Tool) (sound []*pluginv1.Tool, leftOut []string) {
	for _, t := range tools {
		if err := hosting.CheckTool(t); err != nil {
			leftOut = append(leftOut, fmt.Sprintf("tool %q is left out: %v", t.GetName(), err))
		} else {
			sound = append(sound, t)
		}
	}
	return sound, leftOut
}

// Describe asks a plugin for its manifest.
func Describe(ctx context.Context, p *supervisor.Plugin, settings *pluginv1.Settings) (*pluginv1.Manifest, error) {
	reply, err := supervisor.Ask(ctx, p, func(c pluginv1.PluginServiceClient) (*pluginv1.DescribeResponse, error) {
		return c.Describe(ctx, &pluginv1.DescribeRequest{Settings: settings})
	})
	if err == nil && reply.GetManifest() == nil {
		err = fmt.Errorf("the %s plugin gave no manifest; tell its author", p.Name)
	}
	return reply.GetManifest(), err
}

var errSlow = errors.New("it has not described itself yet, and is left out until it does")

// outcome returns nil if the manifest is there, and otherwise why not.
func (e *Entry) outcome() error {
	select {
	case <-e.described:
		return e.err
	default:
		return errSlow
	}
}

// awaitManifest returns the manifest, or nil if the plugin fails or is slow to give one.
func (e *Entry) awaitManifest(ctx context.Context) *pluginv1.Manifest {
	await(ctx, e.described, e.began.Add(maxWait))
	if e.outcome() != nil {
		return nil
	}
	return e.Manifest
}

// dueForRetry reports whether a failed attempt is old enough to repeat.
func (e *Entry) dueForRetry() bool {
	err := e.outcome()
	return err != nil && !errors.Is(err, errSlow) && time.Since(e.began) > 2*time.Second<<min(e.attempt, 8)
}

// configProblems returns the plugin's findings in cfg, with file and line. err leaves the
// plugin out. fatal is for a fault that may be a restriction which the operator believes to hold.
func (e *Entry) configProblems(cfg *config.Config) (warnings []string, err, fatal error) {
	for _, p := range e.Manifest.GetConfigProblems() {
		text := cfg.File.At(p.GetKey(), p.GetMessage())
		switch {
		case p.GetUnknownKey() || !p.GetWarning() && slices.Index(p.GetKey(), config.IsolationTable) == 0:
			fatal = errors.Join(fatal, errors.New(text))
		case p.GetWarning():
			warnings = append(warnings, text)
		default:
			err = errors.Join(err, errors.New(text))
		}
	}
	return warnings, err, fatal
}

// Inspect returns the plugin's report on a session, or nil if it makes none.
func (e *Entry) Inspect(ctx context.Context, session *pluginv1.Session) (*pluginv1.InspectResponse, error) {
	if !e.Manifest.GetInspects() {
		return nil, nil
	}
	defer e.stopUnlessVolatile()
	return supervisor.Ask(ctx, e.Plugin, func(c pluginv1.PluginServiceClient) (*pluginv1.InspectResponse, error) {
		return c.Inspect(ctx, &pluginv1.InspectRequest{Session: session})
	})
}
