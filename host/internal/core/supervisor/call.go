package supervisor

import (
	"context"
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

// Call runs a tool. It sets no deadline, and never sends a call twice unless
// its effect is to read.
func (p *Plugin) Call(
	ctx context.Context,
	req *pluginv1.CallRequest,
	effect pluginv1.Effect,
	progress func(*pluginv1.Progress),
) (result *pluginv1.Result, err error) {
	err = p.use(ctx, effect == pluginv1.Effect_EFFECT_READ, func(proc *process) error {
		proc.called.Store(true)
		stream, err := proc.client.Call(ctx, req)
		for err == nil {
			var event *pluginv1.CallResponse
			if event, err = stream.Recv(); event.GetResult() != nil {
				result = event.GetResult()
			} else if event.GetProgress() != nil {
				progress(event.GetProgress())
			}
		}
		if result != nil {
			p.answered()
			return nil
		}
		if errors.Is(err, io.EOF) {
			return errors.New("it ended the call without a result")
		}
		return err
	})
	return result, err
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
			err = ping(ctx, proc.link.conn)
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
			return sdk.Errorf(
				sdk.CodeTooLarge,
				"the call is too large for the %s plugin: %s",
				p.Name,
				status.Convert(err).Message(),
			)
		case !proc.lost(err):
			return sdk.Errorf(
				CodeUnavailable,
				"the %s plugin failed: %s. Tell its author",
				p.Name,
				status.Convert(err).Message(),
			)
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
