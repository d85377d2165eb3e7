package supervisor

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/host/internal/plugintest"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

func TestMain(m *testing.M) {
	tool := func(name string, run func(context.Context) string) sdk.Tool {
		handler := sdk.Handle(func(ctx context.Context, _ *sdk.Session, _ struct{}) (string, error) { return run(ctx), nil })
		return sdk.Tool{Name: name, Description: "For tests.", Effect: sdk.Write, Handler: handler}
	}
	plugintest.ServeIfAsked(sdk.Plugin{Name: "test", Tools: []sdk.Tool{
		tool("pid", func(context.Context) string { return fmt.Sprint(os.Getpid()) }),
		tool("crash", func(context.Context) string { os.Exit(3); return "" }),
		tool("finish", func(ctx context.Context) string {
			sdk.Progress(ctx, 0, 0, "begun")
			<-ctx.Done()
			return "finished all the same"
		}),
	}})
	if _, err := launch.DetachStdin(); err != nil {
		panic(err)
	}
	m.Run()
}

func newPlugin(t *testing.T) *Plugin {
	sdktest.ScratchHome(t)
	plugintest.Install(t, "test")
	p := New(launch.Discover([]string{plugintest.Dir()}, nil)[0], hclog.NewNullLogger())
	t.Cleanup(p.Close)
	return p
}

// call returns a tool's text, or the code of its failure.
func call(ctx context.Context, p *Plugin, tool string, effect pluginv1.Effect, onProgress func()) string {
	result, err := p.Call(ctx, &pluginv1.CallRequest{Tool: tool}, effect, func(*pluginv1.Progress) { onProgress() })
	if err != nil {
		return sdk.AsError(err).Code
	}
	return result.GetText()
}

func write(t *testing.T, p *Plugin, tool string) string {
	return call(t.Context(), p, tool, pluginv1.Effect_EFFECT_WRITE, nil)
}

func TestManyCallersStartAPluginOnce(t *testing.T) {
	p := newPlugin(t)
	sdktest.Equal(t, plugintest.Starts("test"), 0)
	for starts := 1; starts <= 2; starts++ {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() { write(t, p, "pid") })
		}
		callers.Wait()
		sdktest.Equal(t, plugintest.Starts("test"), starts)
		sdktest.Equal(t, write(t, p, "crash"), CodeCrashed)
		sdktest.Equal(t, plugintest.Starts("test"), starts) // the write was not sent again
	}
}

func TestAPluginThatKeepsCrashingMustWait(t *testing.T) {
	p := newPlugin(t)
	for range freeRestarts + 1 {
		sdktest.Equal(t, write(t, p, "crash"), CodeCrashed)
	}
	sdktest.Equal(t, write(t, p, "pid"), CodeUnavailable)
	sdktest.Eventually(t, "the wait to end", func() bool { return write(t, p, "pid") != CodeUnavailable })
}

// The plugins that record runs and lend git folders may get no call of a tool for hours.
func TestCrashesWithWorkOnRunsBetweenThemCostNoWait(t *testing.T) {
	p := newPlugin(t)
	for range freeRestarts + 2 {
		sdktest.Equal(t, write(t, p, "crash"), CodeCrashed)
		_, err := Tell(t.Context(), p, func(c pluginv1.CoordinationServiceClient) (*pluginv1.CancelResponse, error) {
			return c.Cancel(t.Context(), &pluginv1.CancelRequest{})
		})
		sdktest.Must(t, err)
	}
}

func TestACancelledWriteReportsWhatItDid(t *testing.T) {
	p := newPlugin(t)
	for effect, want := range map[pluginv1.Effect]string{
		pluginv1.Effect_EFFECT_WRITE: "finished all the same",
		pluginv1.Effect_EFFECT_READ:  sdk.CodeCancelled,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		sdktest.Equal(t, call(ctx, p, "finish", effect, cancel), want)
		cancel()
	}
}

func TestAClosedPluginStartsNoMore(t *testing.T) {
	p := newPlugin(t)
	write(t, p, "pid")
	p.Close()
	sdktest.Equal(t, write(t, p, "pid"), CodeUnavailable)
	sdktest.Equal(t, plugintest.Starts("test"), 1)
}
