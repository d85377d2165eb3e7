package requests_test

import (
	"context"
	"fmt"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
)

func ExampleAsk() {
	state, _ := os.MkdirTemp("", "state")
	defer func() { _ = os.RemoveAll(state) }()
	ctx := context.Background()
	s := &sdk.Session{Settings: sdk.Settings{StateDir: state}, Owner: "fox-7k2p", Project: "/src/shop"}

	// A handler asks before it acts, and returns the error.
	deploy := requests.Request{Kind: "deploy", Subject: "staging", Text: "deploy to staging"}
	err := requests.Ask(ctx, s, deploy)
	fmt.Println(sdk.AsError(err).Code)

	// A test answers as the person would.
	filed, _ := requests.From(err)
	_, _ = requests.Desk{StateDir: state}.Allow(ctx, filed.ID, false)
	fmt.Println(requests.Ask(ctx, s, deploy))
	// Output:
	// approval_needed
	// <nil>
}
