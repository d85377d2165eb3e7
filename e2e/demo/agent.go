package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// mostShown is the number of bytes of a result that are printed.
const mostShown = 600

// An agent makes calls, and shows them.
type agent struct {
	*demo
	name   string
	client *client.Client
}

// call shows a call, which must succeed with want in its result, and returns that result.
func (a *agent) call(ctx context.Context, tool string, args client.Args, want string) string {
	return a.expect(ctx, tool, args, want, false)
}

// refused shows a call, which must fail with want in its error.
func (a *agent) refused(ctx context.Context, tool string, args client.Args, want string) {
	a.expect(ctx, tool, args, want, true)
}

func (a *agent) expect(ctx context.Context, tool string, args client.Args, want string, wantError bool) string {
	if a.err != nil {
		return ""
	}
	shown, _ := sdk.Marshal(args)
	fmt.Printf("%s> %s %s\n", a.name, tool, strings.TrimSuffix(string(shown), "{}"))
	result := a.check(ctx, tool, args, want, wantError)
	a.show(clip.Line(result, mostShown))
	return result
}

// quietly makes a call that must succeed, and does not show it.
func (a *agent) quietly(ctx context.Context, tool string, args client.Args) {
	a.check(ctx, tool, args, "", false)
}

func (a *agent) check(ctx context.Context, tool string, args client.Args, want string, wantError bool) string {
	if a.err != nil {
		return ""
	}
	result, err := a.client.CallTool(ctx, tool, args)
	a.err = err
	if err == nil && (result.IsError != wantError || !strings.Contains(result.Text(), want)) {
		a.err = fmt.Errorf("%s gave %s", tool, result.Text())
	}
	return result.Text()
}

func (a *agent) isOffered(ctx context.Context, name string) bool {
	if a.err != nil {
		return false
	}
	var tools []client.Tool
	tools, a.err = a.client.ListTools(ctx)
	return slices.ContainsFunc(tools, func(tool client.Tool) bool { return tool.Name == name })
}
