package backpressure

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lds/lds/sdk/sdktest"
)

func admitsWithin(t *testing.T, g *Gate, wait time.Duration) bool {
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	_, err := g.Admit(ctx)
	return err == nil
}

func TestSlowCallsMakeRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		for range limit {
			sdktest.Equal(t, admitsWithin(t, &g, time.Millisecond), true)
		}
		sdktest.Equal(t, admitsWithin(t, &g, slowAfter/2), false)
		sdktest.Equal(t, admitsWithin(t, &g, slowAfter), true)
	})
}

func TestUnreadRepliesHoldRequestsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		var written func()
		for range limit {
			written = g.Writing()
		}
		sdktest.Equal(t, admitsWithin(t, &g, time.Hour), false)
		written()
		sdktest.Equal(t, admitsWithin(t, &g, time.Millisecond), true)
	})
}
