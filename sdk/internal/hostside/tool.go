package hostside

import (
	"encoding/json"
	"errors"

	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// CheckTool returns why the host would not serve t, or nil. One bad tool makes
// some clients drop the whole list.
func CheckTool(t *pluginv1.Tool) error {
	var schema struct {
		Type string `json:"type"`
	}
	switch {
	case !protocol.IsName(t.GetName()):
		return errors.New("a name is 1 to 64 letters, digits, underscores and hyphens")
	case t.GetEffect() < pluginv1.Effect_EFFECT_READ || t.GetEffect() > pluginv1.Effect_EFFECT_EXEC:
		return errors.New("its effect must be read, write or exec")
	case json.Unmarshal(t.GetInputSchemaJson(), &schema) != nil || schema.Type != "object":
		return errors.New(`its input schema must be a JSON object with "type":"object"`)
	}
	return nil
}
