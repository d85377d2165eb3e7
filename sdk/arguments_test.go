package sdk_test

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// hostFor returns a Host whose one tool is named "it".
func hostFor[In, Out any](t *testing.T, fn func(In) Out) *sdktest.Host {
	handler := sdk.Handle(func(_ context.Context, _ *sdk.Session, in In) (Out, error) { return fn(in), nil })
	return sdktest.New(t, sdk.Plugin{Name: "test", Tools: []sdk.Tool{
		{Name: "it", Description: "For tests.", Effect: sdk.Read, Handler: handler},
	}})
}

type safety struct {
	DryRun bool `json:"dry_run"`
}

func TestArgumentsOfEveryKindArrive(t *testing.T) {
	h := hostFor(t, func(in struct {
		*safety
		When    time.Time  `json:"when,omitzero"`
		Address netip.Addr `json:"address,omitzero"`
		ID      int64      `json:"id,omitempty,string"`
	}) string {
		return fmt.Sprint(in.DryRun, in.When.Year(), in.Address, in.ID)
	})
	given := sdktest.Args{"dry_run": true, "when": "2030-01-31T09:00:00Z", "address": "::1", "id": 7}
	sdktest.Equal(t, h.OK("it", given).Text, "true 2030 ::1 7")
	sdktest.Equal(t, h.OK("it", nil).Text, "false 1 invalid IP 0")
	sdktest.Contains(t, h.Fail("it", sdktest.Args{"when": "tomorrow"}, sdk.CodeInvalidArgument).Text, "tomorrow")
}

func TestOtherLibrariesTagsDescribeOrAreWarnedOf(t *testing.T) {
	manifest := hostFor(t, func(struct {
		A string `json:"a" description:"first"`
		B string `json:"b" jsonschema:"second, with a comma"`
		C string `json:"c" jsonschema:"required,description=third,enum=x"`
		D int    `json:"d" validate:"gte=1"`
	}) string {
		return ""
	}).Manifest()
	sdktest.Contains(t, string(manifest.GetTools()[0].GetInputSchemaJson()),
		`"description":"first"`, `"description":"second, with a comma"`, `"description":"third"`)
	sdktest.Equal(t, len(manifest.GetAuthorWarnings()), 2)
	sdktest.Contains(t, strings.Join(manifest.GetAuthorWarnings(), "\n"),
		"it: field C: only the description", "it: field D: the tag validate is ignored")
}

func TestAPointerToContentOrNotedIsThatResult(t *testing.T) {
	content := hostFor(t, func(struct{}) *sdk.Content { return &sdk.Content{Blocks: []sdk.Block{sdk.TextBlock("hi")}} })
	sdktest.Equal(t, len(content.OK("it", nil).Content.GetBlocksJson()), 1)
	noted := hostFor(t, func(struct{}) *sdk.Noted { return &sdk.Noted{Value: "value", Note: "note"} }).OK("it", nil)
	sdktest.Equal(t, noted.Text+" "+noted.Note, "value note")
}

func TestAResultThatContainsItselfCostsOneCall(t *testing.T) {
	type node struct{ Next, Other *node }
	loop := &node{}
	loop.Next, loop.Other = loop, loop
	table, list := map[string]any{}, []any{nil}
	table["self"], list[0] = table, list
	for _, result := range []any{loop, table, list} {
		h := hostFor(t, func(struct{}) any { return result })
		sdktest.Contains(t, h.Fail("it", nil, sdk.CodeInternal).Text, "contains itself")
	}
	var deep *node
	for range 500 {
		deep = &node{Next: deep}
	}
	hostFor(t, func(struct{}) *node { return &node{Next: deep, Other: deep} }).OK("it", nil)
}
