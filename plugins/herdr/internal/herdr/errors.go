package herdr

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

type complaint struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// failure reads what herdr printed: an envelope, a bare complaint, or plain text.
func failure(command, output string) error {
	var said struct {
		complaint
		Error complaint `json:"error"`
	}
	output = strings.TrimSpace(output)
	_ = json.Unmarshal([]byte(output), &said)
	c := cmp.Or(said.Error, said.complaint, complaint{Message: output})

	code, advice := CodeFailed, ""
	switch {
	case c.Code == "timeout", strings.Contains(c.Message, "timed out waiting"):
		code, advice = CodeTimeout, "; wait again, or look with herdr_agent_read"
	case c.Code == "server_not_running":
		advice = "; ask the operator to start Herdr"
	case c.Code == "protocol_mismatch":
		advice = "; ask the operator to restart Herdr, whose server is of another version"
	case strings.HasSuffix(c.Code, "_not_found"), c.Code == "agent_not_running":
		advice = "; herdr_agent_list shows the agents"
	}
	return sdk.Errorf(code, "herdr %s: %s%s", command, clip.Line(c.Message, 500), advice).WithDetails(struct {
		Output string `json:"output"`
		Code   string `json:"herdr_code,omitempty"`
	}{clip.Line(output, 2000), c.Code})
}
