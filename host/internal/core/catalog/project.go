package catalog

import (
	"context"
	"time"

	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

const (
	askTimeout = time.Minute
	// retryAfter is how long a failure to list stands before the plugin is asked again.
	retryAfter = 5 * time.Second
	// maxProjects bounds the lists that are kept in memory for one plugin.
	maxProjects = 512
)

// A projectKey is the part of a session that project tools can depend on.
type projectKey struct{ Owner, Root, RecipeDir string }

type projectState struct {
	list *pluginv1.ListProjectToolsResponse
	// fresh reports whether list still stands. It is nil before the first answer.
	fresh func() bool
	// asking is open while the plugin is being asked, which began at asked.
	asking chan struct{}
	asked  time.Time
}

// projectTools returns the plugin's tools for a session. It asks the plugin
// only if what it said last no longer stands, and if the answer is slow in
// coming it returns the last one.
func (e *Entry) projectTools(ctx context.Context, session *pluginv1.Session) *pluginv1.ListProjectToolsResponse {
	key := projectKey{session.GetOwner(), session.GetRoot(), session.GetGlobalRecipeDir()}
	e.mu.Lock()
	state := e.projects[key]
	if state == nil {
		if len(e.projects) >= maxProjects {
			clear(e.projects)
		}
		state = &projectState{}
		e.projects[key] = state
	}
	if state.asking == nil && (state.fresh == nil || !state.fresh()) {
		state.asking, state.asked = make(chan struct{}), time.Now()
		go e.ask(context.WithoutCancel(ctx), key, session, state)
	}
	asking, giveUp := state.asking, state.asked.Add(maxWait)
	e.mu.Unlock()

	if asking != nil {
		await(ctx, asking, giveUp)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return state.list
}

func (e *Entry) ask(ctx context.Context, key projectKey, session *pluginv1.Session, state *projectState) {
	list, fresh, err := e.fetch(ctx, key, session)
	e.mu.Lock()
	if err != nil {
		retry := time.Now().Add(retryAfter)
		list = &pluginv1.ListProjectToolsResponse{Tools: state.list.GetTools(), Problems: []string{err.Error()}}
		fresh = func() bool { return time.Now().Before(retry) }
	}
	state.list, state.fresh = list, fresh
	close(state.asking)
	state.asking = nil
	e.mu.Unlock()
	e.stopUnlessVolatile()
}

func (e *Entry) fetch(
	ctx context.Context,
	key projectKey,
	session *pluginv1.Session,
) (list *pluginv1.ListProjectToolsResponse, fresh func() bool, err error) {
	began, changes := time.Now(), e.Changes()
	// Each launch has a new owner, so a list that depends on the owner must be volatile.
	diskKey := keyOf(e.key, key.Root, key.RecipeDir, session.GetAllowedRoots())
	list = &pluginv1.ListProjectToolsResponse{}
	cached, ok := e.cache.get(diskKey, list)
	inputs := cached.Inputs
	if !ok || changes > 0 {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		list, err = supervisor.Ask(ctx, e.Plugin,
			func(c pluginv1.PluginServiceClient) (*pluginv1.ListProjectToolsResponse, error) {
				return c.ListProjectTools(ctx, &pluginv1.ListProjectToolsRequest{Session: session})
			})
		if err == nil {
			sound, leftOut := checkTools(list.GetTools())
			list.Tools, list.Problems = sound, append(leftOut, list.GetProblems()...)
		}
		inputs = observe(e.Manifest.GetEnv(), list.GetFiles())
		ok = err == nil && inputs.settledBefore(began)
		if ok && changes == 0 && !list.GetVolatile() && !e.Attached {
			e.cache.put(diskKey, header{Inputs: inputs}, list)
		}
	}
	return list, func() bool { return ok && e.Changes() == changes && inputs.unchanged() }, err
}

// stopUnlessVolatile stops a plugin that has run no tool, unless its project
// tools depend on what it holds in memory.
func (e *Entry) stopUnlessVolatile() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, state := range e.projects {
		if state.list.GetVolatile() || state.asking != nil {
			return
		}
	}
	e.StopIfUnused()
}

// await waits for done, until the deadline or the end of ctx.
func await(ctx context.Context, done <-chan struct{}, deadline time.Time) {
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
}
