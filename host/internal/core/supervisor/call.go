package supervisor

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// deadOnArrival is how soon an RPC must fail for us to suppose that the
// process was already dying when it was sent.
const deadOnArrival = 250 * time.Millisecond

// cancelTimeout is how long a cancelled call has to give its result.
const cancelTimeout = 35 * time.Second

// Ask runs an RPC that changes nothing. If the plugin lacks the method, the
// reply is nil and so is the error.
func Ask[R any](
	ctx context.Context,
	p *Plugin,
	rpc func(pluginv1.PluginServiceClient) (*R, error),
) (reply *R, err error) {
	err = p.use(ctx, true, func(proc *process) (err error) {
		if reply, err = rpc(proc.client); status.Code(err) == codes.Unimplemented {
			return nil
		}
		return err
	})
	return reply, err
}

// Tell is like [Ask] for an RPC that takes part in a run. A plugin keeps what those change on disk, so one
// that meets a dying process can be sent again.
func Tell[R any](
	ctx context.Context, p *Plugin, rpc func(pluginv1.CoordinationServiceClient) (*R, error),
) (reply *R, err error) {
	return coordinate(ctx, p, true, rpc)
}

// TellOnce is like [Tell] for an RPC that starts a program, and so is never sent twice.
func TellOnce[R any](
	ctx context.Context, p *Plugin, rpc func(pluginv1.CoordinationServiceClient) (*R, error),
) (reply *R, err error) {
	return coordinate(ctx, p, false, rpc)
}

func coordinate[R any](
	ctx context.Context, p *Plugin, repeatable bool, rpc func(pluginv1.CoordinationServiceClient) (*R, error),
) (reply *R, err error) {
	err = p.use(ctx, repeatable, func(proc *process) (err error) {
		proc.called.Store(true)
		if reply, err = rpc(proc.coordination); err == nil {
			p.answered()
		}
		return err
	})
	return reply, err
}

// Call runs a tool. It sets no deadline, and never sends a call twice unless
// its effect is to read. If ctx ends during any other call, Call waits for the
// plugin to say what came of it.
func (p *Plugin) Call(
	ctx context.Context, req *pluginv1.CallRequest, effect pluginv1.Effect, progress func(*pluginv1.Progress),
) (result *pluginv1.Result, err error) {
	reads := effect == pluginv1.Effect_EFFECT_READ
	err = p.use(ctx, reads, func(proc *process) error {
		proc.called.Store(true)
		streamCtx := ctx
		if !reads {
			req.CallId = rand.Text()
			var end context.CancelFunc
			streamCtx, end = context.WithCancel(context.WithoutCancel(ctx))
			defer end()
			defer context.AfterFunc(ctx, func() { proc.cancelCall(streamCtx, end, req.GetCallId()) })()
		}
		if result, err = receive(streamCtx, proc.client, req, progress); err == nil {
			p.answered()
		}
		return err
	})
	return result, err
}

// receive sends a call, passes its progress on, and returns its result.
func receive(
	ctx context.Context, client pluginv1.PluginServiceClient, req *pluginv1.CallRequest, progress func(*pluginv1.Progress),
) (result *pluginv1.Result, _ error) {
	stream, err := client.Call(ctx, req)
	for err == nil {
		var event *pluginv1.CallResponse
		if event, err = stream.Recv(); event.GetResult() != nil {
			result = event.GetResult()
		} else if event.GetProgress() != nil {
			progress(event.GetProgress())
		}
	}
	switch {
	case result != nil:
		return result, nil
	case errors.Is(err, io.EOF):
		return nil, errors.New("it ended the call without a result")
	}
	return nil, err
}

// cancelCall asks the plugin to stop a call. It ends the call's stream if the
// plugin cannot be asked, or gives no result in time.
func (p *process) cancelCall(stream context.Context, endStream func(), id string) {
	defer endStream()
	ctx, cancel := context.WithTimeout(stream, cancelTimeout)
	defer cancel()
	if reply, _ := p.coordination.Cancel(ctx, &pluginv1.CancelRequest{CallId: id}); reply.GetFound() {
		<-ctx.Done()
	}
}

// use runs rpc on a live process. A plugin that died while idle costs nothing:
// a repeatable RPC is sent again, and any other is held back until the process
// has answered a ping.
func (p *Plugin) use(ctx context.Context, repeatable bool, rpc func(*process) error) error {
	for first := true; ; first = false {
		proc, err := p.acquire(ctx)
		if err != nil {
			return err
		}
		began, sent := time.Now(), false
		if !repeatable {
			err = proc.ping(ctx)
		}
		if err == nil {
			sent, err = true, rpc(proc)
		}
		proc.users.Add(-1)

		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case status.Code(err) == codes.ResourceExhausted:
			return sdk.Errorf(sdk.CodeTooLarge, "the call is too large for the %s plugin: %s", p.Name,
				status.Convert(err).Message())
		case !proc.lost(err):
			return sdk.Errorf(CodeUnavailable, "the %s plugin failed: %s. Tell its author", p.Name,
				status.Convert(err).Message())
		case first && (!sent || repeatable && time.Since(began) < deadOnArrival):
			continue
		}
		advice := "It restarts on the next call"
		if sent && !repeatable {
			advice += "; this one may have taken effect, so look before you repeat it"
		}
		return sdk.Errorf(CodeCrashed, "the %s plugin %w. %s", p.Name, context.Cause(proc.life), advice)
	}
}
