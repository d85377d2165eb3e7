package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// host serves fn as the tool "t".
func host[Out any](t *testing.T, fn func(context.Context) (Out, error)) *sdktest.Host {
	handler := sdk.Handle(func(ctx context.Context, _ *sdk.Session, _ struct{}) (Out, error) { return fn(ctx) })
	return sdktest.New(t,
		sdk.Plugin{Name: "test", Tools: []sdk.Tool{{Name: "t", Effect: sdk.Read, Handler: handler, More: "Page it."}}})
}

func TestErrorsGetAFittingCode(t *testing.T) {
	_, absent := os.Open("absent")
	for want, err := range map[string]error{
		"own":            fmt.Errorf("wrapped: %w", sdk.Errorf("own", "bytes \xff")),
		sdk.CodeNotFound: absent,
		sdk.CodeIO:       syscall.ENOSPC,
		sdk.CodeTimeout:  context.DeadlineExceeded,
		sdk.CodeInternal: errors.ErrUnsupported,
	} {
		host(t, func(context.Context) (string, error) { return "", err }).Fail("t", nil, want)
	}
}

func TestLongTextIsCutWithAdvice(t *testing.T) {
	h := host(t, func(context.Context) (string, error) { return "a" + strings.Repeat("-", 1000) + "z", nil })
	h.Wire.MaxOutput = 20
	got := h.OK("t", nil).Text
	if len(got) > 120 || !strings.HasPrefix(got, "a-") || !strings.HasSuffix(got, "-z\n\n[Page it.]") {
		t.Errorf("got %q", got)
	}
}

func TestBackgroundWorkOutlastsItsCall(t *testing.T) {
	var work context.Context
	begun := make(chan struct{})
	h := host(t, func(call context.Context) (string, error) {
		sdk.Progress(call, 1, 2, "half")
		sdk.Background(call, func(ctx context.Context) {
			work = ctx
			close(begun)
			<-ctx.Done()
			sdk.Progress(call, 2, 2, "too late")
		})
		return "", nil
	})
	if got := h.OK("t", nil).Progress; len(got) != 1 || got[0].GetMessage() != "half" {
		t.Errorf("progress: %v", got)
	}
	<-begun
	if work.Err() != nil {
		t.Error("the work ended with the call")
	}
	h.Stop()
	if work.Err() == nil {
		t.Error("the work outlasted the plugin")
	}
}

func TestTablesAreDecodedAndChecked(t *testing.T) {
	type settings struct {
		Depth int `json:"depth" default:"3" max:"9"`
	}
	table := sdk.NewTable[settings]("mine")
	h := sdktest.New(t, sdk.Plugin{Name: "test", Config: []sdk.ConfigTable{table}})
	if got := table.Get(h.Session().Settings); got.Depth != 3 {
		t.Errorf("with no config: %+v", got)
	}
	problems := h.SetConfig("[mine]\ndepth = 5\n[other]\nx = 1")
	if problems != nil || table.Get(h.Session().Settings).Depth != 5 {
		t.Errorf("with a good one: %q", problems)
	}
	problems = h.SetConfig("[mine]\ndepth = 50")
	if !slices.Equal(problems, []string{"mine.depth must be at most 9, not 50"}) {
		t.Errorf("with a bad one: %q", problems)
	}
}
