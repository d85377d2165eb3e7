package secrets

import "github.com/lds/lds/sdk/protocol/pluginv1"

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
