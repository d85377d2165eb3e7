package supervisor

import (
	"context"
	"crypto/rand"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// HostID tells this host from others that are attached to the same plugin.
var HostID = rand.Text()

// A RequestHandler answers what a plugin asks of the host. ctx ends if the
// plugin gives the request up, or dies.
type RequestHandler func(ctx context.Context, req *pluginv1.HostRequest) *pluginv1.AnswerRequest

type lifeKey struct{}

// AfterAskerEnds calls do once the process that made the request with the context
// ctx has ended, unless stop is called first.
func AfterAskerEnds(ctx context.Context, do func()) (stop func() bool) {
	life, ok := ctx.Value(lifeKey{}).(context.Context)
	if !ok {
		life = context.Background() // the host itself has asked
	}
	return context.AfterFunc(life, do)
}

// watch serves the notices and the requests of a process, and notices its death.
func (p *Plugin) watch(proc *process) {
	var cancels sync.Map // from a request's id to its context.CancelFunc
	stream, err := proc.client.Watch(proc.life, &pluginv1.WatchRequest{HostId: HostID})
	for err == nil {
		var notice *pluginv1.WatchResponse
		if notice, err = stream.Recv(); notice.GetToolsChanged() {
			p.changes.Add(1)
		}
		if cancel, ok := cancels.Load(notice.GetCancel()); ok {
			cancel.(context.CancelFunc)()
		}
		if req := notice.GetRequest(); req.GetId() != 0 && p.Serve != nil {
			ctx, cancel := context.WithCancel(context.WithValue(proc.life, lifeKey{}, proc.life))
			cancels.Store(req.GetId(), cancel)
			go func() {
				defer cancel()
				defer cancels.Delete(req.GetId())
				answer := p.Serve(ctx, req)
				answer.Id = req.GetId()
				_, _ = proc.coordination.Answer(proc.life, answer) // it fails only if the plugin has gone
			}()
		}
	}
	if status.Code(err) == codes.Unavailable {
		proc.end(errExited)
	}
}
