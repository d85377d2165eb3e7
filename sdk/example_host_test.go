package sdk_test

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// An exampleHost stands in for the host in the examples, which have no testing.T to give to package sdktest.
type exampleHost struct {
	plugin sdk.Plugin
	// config is the user's config.toml, as JSON.
	config string
	// codeProfile asks for results as a model gets them.
	codeProfile bool
}

// call calls a tool, and prints its progress and its result or its error.
func (h exampleHost) call(tool, arguments string) {
	session := &pluginv1.Session{
		Id: "example", Root: "/project", TimeoutMs: 60_000, MaxOutput: 100_000, WantsText: h.codeProfile,
		Settings: &pluginv1.Settings{ConfigJson: []byte(h.config)},
	}
	request := &pluginv1.CallRequest{Session: session, Tool: tool, ArgumentsJson: []byte(arguments)}
	result, err := hosting.CallLocal(context.Background(), hosting.NewServer(h.plugin, hclog.NewNullLogger()), request,
		func(p *pluginv1.Progress) { fmt.Printf("%v of %v: %s\n", p.GetDone(), p.GetTotal(), p.GetMessage()) })
	switch {
	case err != nil:
		fmt.Println(err)
	case result.GetError() != nil:
		fmt.Printf("%s: %s\n", result.GetError().GetCode(), result.GetError().GetMessage())
	default:
		fmt.Println(result.GetText() + string(result.GetJson()))
	}
}

// serving returns a host for a plugin that has one tool, which only reads.
func serving(name string, handler sdk.Handler) exampleHost {
	tool := sdk.Tool{Name: name, Description: "An example.", Effect: sdk.Read, Handler: handler}
	return exampleHost{plugin: sdk.Plugin{Name: "example", Tools: []sdk.Tool{tool}}}
}
