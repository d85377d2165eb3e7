// Command hello is the smallest plugin. Build it as lds-plugin-hello.
package main

import (
	"context"

	"github.com/lds/lds/sdk"
)

type greetArgs struct {
	Name string `json:"name" desc:"Who to greet" default:"world"`
}

func greet(_ context.Context, _ *sdk.Session, args greetArgs) (string, error) {
	return "Hello, " + args.Name + "!", nil
}

func main() {
	sdk.Serve(sdk.Plugin{Name: "hello", Tools: []sdk.Tool{{
		Name:        "hello_greet",
		Description: "Greet someone.",
		Effect:      sdk.Read,
		Rootless:    true,
		Handler:     sdk.Handle(greet),
	}}})
}
