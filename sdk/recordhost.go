package sdk

import (
	"context"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A wireRecorder is a [Recorder] as the protocol has it.
type wireRecorder interface {
	BeginRun(context.Context, *pluginv1.BeginRunRequest) (*pluginv1.BeginRunResponse, error)
	EndRun(context.Context, *pluginv1.EndRunRequest) (*pluginv1.EndRunResponse, error)
}

// recorderOf returns this plugin if it is the one that records, and otherwise the way to that one.
func recorderOf(ctx context.Context, s *Session) wireRecorder {
	if own, ok := ctx.Value(serverKey{}).(*server); ok && own.plugin.Recorder != nil {
		return own
	}
	return &recorderViaHost{session: s}
}

type recorderViaHost struct {
	session *Session
	// git, if set, goes to the host with the next request. That spares a short run two trips there.
	git *gitRequest
}

func (r *recorderViaHost) BeginRun(
	ctx context.Context,
	req *pluginv1.BeginRunRequest,
) (*pluginv1.BeginRunResponse, error) {
	answer, err := r.ask(ctx, &pluginv1.HostRequest{Request: &pluginv1.HostRequest_BeginRun{BeginRun: req}})
	return answer.GetBeginRun(), err
}

func (r *recorderViaHost) EndRun(ctx context.Context, req *pluginv1.EndRunRequest) (*pluginv1.EndRunResponse, error) {
	answer, err := r.ask(ctx, &pluginv1.HostRequest{Request: &pluginv1.HostRequest_EndRun{EndRun: req}})
	return answer.GetEndRun(), err
}

// sendGit sends the request about git by itself, unless it has gone with another.
func (r *recorderViaHost) sendGit(ctx context.Context) {
	if r.git != nil {
		_, _ = r.ask(ctx, &pluginv1.HostRequest{}) // that request notes its own error
	}
}

func (r *recorderViaHost) ask(ctx context.Context, req *pluginv1.HostRequest) (*pluginv1.AnswerRequest, error) {
	git := r.git
	if git != nil {
		req.LendGit, r.git = git.LendGitRequest, nil
	}
	answer, err := askHost(ctx, r.session, req)
	if git != nil {
		git.noteAnswer(answer.GetLendGit(), err)
	}
	if failure := answer.GetResult().GetError(); failure != nil {
		err = errorFromProto(failure)
	}
	return answer, err
}
