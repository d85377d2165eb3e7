package runs

import (
	"context"
	"time"

	"github.com/lds/lds/sdk"
)

// resultTime is about how long the result of a run that has ended takes to reach the client.
const resultTime = 10 * time.Millisecond

// AfterResult does a plugin's tidying after a run, once the result has gone, or at once if the plugin must exit.
// On some disks, deleting a folder takes longer than a short command does.
func AfterResult(ctx context.Context, tidy func()) {
	sdk.Background(ctx, func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(resultTime):
		}
		tidy()
	})
}
