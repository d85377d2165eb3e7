package sdk_test

import (
	"context"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestNotedKeepsTheValueBare(t *testing.T) {
	list := func(context.Context, *sdk.Session, struct{}) (sdk.Noted, error) {
		return sdk.Noted{Value: []int{1, 2}, Note: "More exist."}, nil
	}
	h := sdktest.New(
		t,
		sdk.Plugin{
			Name:  "noted",
			Tools: []sdk.Tool{{Name: "list", Description: "List.", Effect: sdk.Read, Handler: sdk.Handle(list)}},
		},
	)
	if reply := h.OK("list", nil); reply.Text != "[1,2]" || reply.Note != "More exist." {
		t.Errorf("got %s with the note %q", reply.Text, reply.Note)
	}
}
