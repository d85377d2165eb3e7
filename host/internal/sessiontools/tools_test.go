package sessiontools

import (
	"fmt"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestTheCodeProfileListsTwoSessionTools(t *testing.T) {
	h := sdktest.New(t, Plugin())
	sdktest.Equal(t, len(h.ToolNames()), 10)
	h.SetProfile(sdk.ProfileCode)
	sdktest.Equal(t, fmt.Sprint(h.ToolNames()), "[session_request session_start]")
}
