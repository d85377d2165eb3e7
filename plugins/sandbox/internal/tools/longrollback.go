package tools

import (
	"context"
	"fmt"
	"time"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/sdk"
)

// rollBackInTime waits for a rollback as long as a call may take. One that takes longer goes on by itself.
func rollBackInTime(c call, in rollbackArgs) (sdk.PlainTexter, error) {
	type outcome struct {
		result rollbackResult
		err    error
	}
	ended, stop := make(chan outcome), make(chan struct{})
	gaveUp := make(chan struct{})
	sdk.Background(c.ctx, func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			select {
			case <-stop:
				cancel()
			case <-ctx.Done():
			}
		}()
		var o outcome
		at, err := place.New(ctx, c.session, in.WorkingDir)
		if o.err = err; err == nil {
			o.result, o.err = rollBack(call{ctx, c.session, at}, in)
		}
		select {
		case ended <- o:
		case <-gaveUp:
			tellOfRollback(c.session, o.result, o.err)
		}
	})
	select {
	case o := <-ended:
		return o.result, o.err
	case <-c.ctx.Done():
		close(stop)
		o := <-ended
		return o.result, o.err
	case <-time.After(c.session.Timeout):
		close(gaveUp)
		return stillRollingBack{Running: true}, nil
	}
}

type stillRollingBack struct {
	Running bool `json:"running"`
}

func (stillRollingBack) PlainText() string {
	return "The rollback is large, and goes on. A later result will tell of its end."
}

// tellOfRollback names no file, since the message comes as the user's and an agent may have chosen the name.
func tellOfRollback(s *sdk.Session, result rollbackResult, err error) {
	message := fmt.Sprintf("The rollback that was going on has ended, with %s; %s",
		counted(len(result.Warnings), "warning"), result.line())
	if err != nil {
		message = fmt.Sprintf(
			"The rollback that was going on has failed (%s); call it again for the reason",
			sdk.AsError(err).Code,
		)
	}
	_ = agents.Tell(s.StateDir, s.Owner, message) // the history shows it too
}
