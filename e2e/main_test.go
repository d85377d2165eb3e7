package e2e

import (
	"flag"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

var update = flag.Bool("update", false, "rewrite the generated files, in place of checking them")

func TestMain(m *testing.M) {
	// These tests mostly wait for other processes.
	_ = flag.Set("test.parallel", "4")
	rig.Build()
	m.Run()
}
