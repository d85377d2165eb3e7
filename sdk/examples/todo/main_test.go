package main

import (
	"slices"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestList(t *testing.T) {
	host := sdktest.New(t, plugin)
	sdktest.InitRepo(t, host.Root(), map[string]string{"a.go": "// TODO", "b.go": "// FIXME"})
	host.SetConfig("[todo]\nmarker = 'FIXME'")

	got := sdktest.Get[listResult](host, "todo_list", nil)
	if !slices.Equal(got.Files, []string{"b.go"}) {
		t.Errorf("got %q", got.Files)
	}
	host.Fail("todo_list", sdktest.Args{"working_dir": ".."}, sdk.CodePathNotAllowed)
}
