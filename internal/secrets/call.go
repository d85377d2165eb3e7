package secrets

import (
	"bytes"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// CodeMaskedValue is the error code for a call that would put a mask in its value's place.
const CodeMaskedValue = "masked_value"

// Admit refuses a call that writes or runs something if its arguments hold one of the masks. It could store the mask,
// and lose the value.
func (m *Masks) Admit(effect pluginv1.Effect, arguments []byte) error {
	if m == nil || effect == pluginv1.Effect_EFFECT_READ || !bytes.Contains(arguments, []byte(maskStart)) {
		return nil
	}
	for _, n := range m.needles {
		_, onward, _ := strings.Cut(n.mask, maskStart)
		name, _, _ := strings.Cut(onward, "]")
		if bytes.Contains(arguments, []byte(maskOf(name))) {
			return sdk.Errorf(CodeMaskedValue,
				"nothing was done: %s is only how lds shows the secret value of %s, and the file has the real one. "+
					"Change the text around it with an edit that leaves the mask out. Programs read the real value",
				maskOf(name), name)
		}
	}
	return nil
}

// Result masks every part of a tool's result, in place.
func (m *Masks) Result(result *pluginv1.Result) {
	if m == nil || result == nil {
		return
	}
	result.Note = m.Text(result.GetNote())
	switch outcome := result.GetOutcome().(type) {
	case *pluginv1.Result_Text:
		outcome.Text = m.Text(outcome.Text)
	case *pluginv1.Result_Json:
		outcome.Json = m.JSON(outcome.Json)
	case *pluginv1.Result_Error:
		failure := outcome.Error
		failure.Message = m.Text(failure.GetMessage())
		failure.DetailsText = m.Text(failure.GetDetailsText())
		failure.DetailsJson = m.JSON(failure.GetDetailsJson())
	case *pluginv1.Result_Content:
		content := outcome.Content
		content.StructuredJson = m.JSON(content.GetStructuredJson())
		for i, block := range content.GetBlocksJson() {
			content.BlocksJson[i] = m.JSON(block)
		}
	}
}

// Progress returns a function that masks each report, and passes it to send.
func (m *Masks) Progress(send func(*pluginv1.Progress)) func(*pluginv1.Progress) {
	if m == nil || send == nil {
		return send
	}
	return func(report *pluginv1.Progress) {
		report.Message = m.Text(report.GetMessage())
		send(report)
	}
}
