package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// stopWait is how long a program may still write after its call was cancelled,
// if its plugin does not report when it has stopped.
const stopWait = 1500 * time.Millisecond

// callRecorded makes all that a call changes one undo step, and names the changes in its result.
func (h *Hub) callRecorded(
	ctx context.Context, req *pluginv1.CallRequest, call func() (*pluginv1.Result, error),
) *pluginv1.Result {
	// A step that has begun must end, whatever becomes of the call.
	ctx = context.WithoutCancel(ctx)
	begun := h.beginRun(ctx, &pluginv1.BeginRunRequest{Session: req.GetSession(), ArgumentsJson: req.GetArgumentsJson()})
	result, err := call()
	if err != nil {
		result = errorResult(err)
	}
	switch {
	case begun.GetWarning() != "":
		addChanges(result, notRecorded(begun.GetWarning()))
	case begun.GetRunId() != "":
		if errors.Is(err, context.Canceled) {
			time.Sleep(stopWait)
		}
		addChanges(result, h.endRun(ctx, &pluginv1.EndRunRequest{Session: req.GetSession(), RunId: begun.GetRunId()}))
	}
	return result
}

func (h *Hub) recorder() (*catalog.Entry, error) {
	recorder, err := h.Catalog().Provider((*pluginv1.Manifest).GetRecordsRuns)
	if errors.Is(err, catalog.ErrNoProvider) {
		return nil, errors.New("no plugin that keeps the undo history is in service")
	}
	return recorder, err
}

func (h *Hub) beginRun(ctx context.Context, req *pluginv1.BeginRunRequest) *pluginv1.BeginRunResponse {
	recorder, err := h.recorder()
	if err != nil {
		return &pluginv1.BeginRunResponse{Warning: err.Error()}
	}
	reply, err := supervisor.Tell(ctx, recorder.Plugin,
		func(c pluginv1.CoordinationServiceClient) (*pluginv1.BeginRunResponse, error) {
			return c.BeginRun(ctx, req)
		})
	if err != nil {
		return &pluginv1.BeginRunResponse{Warning: err.Error()}
	}
	return reply
}

func (h *Hub) endRun(ctx context.Context, req *pluginv1.EndRunRequest) *pluginv1.EndRunResponse {
	recorder, err := h.recorder()
	if err != nil {
		return notRecorded(err.Error())
	}
	reply, err := supervisor.Tell(ctx, recorder.Plugin,
		func(c pluginv1.CoordinationServiceClient) (*pluginv1.EndRunResponse, error) {
			return c.EndRun(ctx, req)
		})
	if err != nil {
		return notRecorded(err.Error())
	}
	return reply
}

// beginPluginsRun begins a run that the asking plugin is to end. If that dies first, the
// host ends the run, so that its step takes in no later change.
func (h *Hub) beginPluginsRun(ctx context.Context, req *pluginv1.BeginRunRequest) *pluginv1.BeginRunResponse {
	begun := h.beginRun(ctx, req)
	if id := begun.GetRunId(); id != "" {
		h.pluginsRuns.Store(id, supervisor.AfterAskerEnds(ctx, func() {
			time.Sleep(stopWait)
			h.endPluginsRun(context.WithoutCancel(ctx), &pluginv1.EndRunRequest{Session: req.GetSession(), RunId: id})
		}))
	}
	return begun
}

func (h *Hub) endPluginsRun(ctx context.Context, req *pluginv1.EndRunRequest) *pluginv1.EndRunResponse {
	if stop, ok := h.pluginsRuns.LoadAndDelete(req.GetRunId()); ok {
		stop.(func() bool)()
	}
	return h.endRun(ctx, req)
}

func notRecorded(reason string) *pluginv1.EndRunResponse {
	return &pluginv1.EndRunResponse{CannotUndo: []string{"this run was not recorded: " + reason}}
}

// addChanges puts a run's changes among the fields of its result, or of its
// error's details. Any other result gets them as a note.
func addChanges(result *pluginv1.Result, ended *pluginv1.EndRunResponse) {
	changes := sdk.Changes{
		MoreChanged: int(ended.GetMoreChanged()), SnapshotID: ended.GetSnapshotId(), CannotUndo: ended.GetCannotUndo(),
	}
	for _, change := range ended.GetChanged() {
		changes.Changed = append(changes.Changed, sdk.Change{Path: change.GetPath(), Kind: change.GetKind()})
	}
	if changes.Lines() == "" {
		return
	}
	fields, _ := sdk.Marshal(changes)
	joined := false
	switch outcome := result.GetOutcome().(type) {
	case *pluginv1.Result_Json:
		outcome.Json, joined = joinObjects(outcome.Json, fields)
	case *pluginv1.Result_Error:
		if len(outcome.Error.GetDetailsJson()) == 0 {
			outcome.Error.DetailsJson = []byte("{}")
		}
		outcome.Error.DetailsJson, joined = joinObjects(outcome.Error.GetDetailsJson(), fields)
		joined = joined && outcome.Error.GetDetailsText() == ""
	}
	if !joined {
		result.Note = strings.TrimSpace(result.GetNote() + "\n" + changes.Lines())
	}
}

// joinObjects returns a JSON object with the members of both. It returns first as
// it is if that is no object, or if it has a key of the second.
func joinObjects(first, second []byte) (_ []byte, joined bool) {
	var keys, added map[string]json.RawMessage
	if json.Unmarshal(first, &keys) != nil || keys == nil || json.Unmarshal(second, &added) != nil {
		return first, false
	}
	for key := range added {
		if _, taken := keys[key]; taken {
			return first, false
		}
	}
	if len(keys) == 0 {
		return second, true
	}
	return slices.Concat(bytes.TrimSuffix(bytes.TrimSpace(first), []byte("}")), []byte(","), second[1:]), true
}
