package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
)

func (b *backgroundLanding) awaitApproval(_ context.Context, outcome *queue.Outcome) error {
	return sdk.Errorf("approval_needed", "nothing landed, since a person must merge this work. %s",
		strings.Join(outcome.Concerns, " "))
}

func (b *backgroundLanding) announce(context.Context) {}
