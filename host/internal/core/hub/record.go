package hub

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/idle"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/requests"
)

// maxUnrecorded is how many reads may be answered before they are on record.
const maxUnrecorded = 16

// refusalCodes are those of the failures whose message is logged. Others may quote a file's content.
var refusalCodes = []string{
	sdk.CodePathNotAllowed, sdk.CodeNotOwned, sdk.CodeToolNotAllowed, sdk.CodeIsolationUnavailable,
	requests.CodeNeeded, requests.CodeDenied, requests.CodeTooMany,
}

// A logEntry is the audit record of a call that is in progress.
type logEntry struct {
	audit.Record
	hub       *Hub
	arguments []byte
	endWork   func()
	// forgetStart removes the record that the call has started. It is nil for a read.
	forgetStart func()
}

// newLogEntry returns the entry for a call. Its finish must be called.
func (h *Hub) newLogEntry(owner, tool string, arguments []byte) *logEntry {
	h.calls.Add(1)
	record := audit.Record{Time: time.Now(), Owner: owner, Tool: clip.Line(tool, 100), Status: "unknown_tool"}
	return &logEntry{Record: record, hub: h, arguments: arguments, endWork: idle.Work()}
}

// start notes that the tool is about to run. A call that may change something is
// recorded now, so that there is a record of it even if the host is killed.
func (e *logEntry) start(s *pluginv1.Session, effect pluginv1.Effect) {
	e.Session, e.Root, e.Project, e.Effect = s.GetId(), s.GetRoot(), s.GetProject(), EffectName(effect)
	if effect == pluginv1.Effect_EFFECT_READ {
		return
	}
	e.Input = json.RawMessage(audit.Summarise(e.arguments))
	var err error
	if e.forgetStart, err = e.hub.audit.Start(e.Record); err != nil {
		e.hub.warnOnce("calls are not being audited: " + err.Error())
	}
}

// noteResult takes from a result, whose secrets are masked, how the call went.
func (e *logEntry) noteResult(result *pluginv1.Result) {
	e.Status = "ok"
	if failure := result.GetError(); failure != nil {
		e.Status = failure.GetCode()
		if slices.Contains(refusalCodes, e.Status) {
			e.Refused = audit.Shorten([]string{failure.GetMessage()})
		}
	}
	if run := result.GetRun(); run != nil {
		e.Run = &audit.Run{ID: clip.Line(run.GetId(), 100), Status: clip.Line(run.GetStatus(), 100)}
		if run.ExitCode != nil {
			e.Run.ExitCode = new(int(run.GetExitCode()))
		}
		e.Run.Remarks = audit.Shorten(run.GetRefused())
	}
}

// finish puts the call in the log and the audit file, in the order that calls
// end. One that may have changed something is there before it is answered.
func (e *logEntry) finish() {
	h := e.hub
	defer h.calls.Add(-1)
	defer e.endWork()
	e.DurationMS = float64(time.Since(e.Time).Microseconds()) / 1000
	h.records <- e.write
	if e.Effect != "read" {
		h.flushRecords()
	}
}

func (e *logEntry) write() {
	if e.Input == nil {
		e.Input = json.RawMessage(audit.Summarise(e.arguments))
	}
	e.hub.log.Info("call",
		"tool", oneLine(e.Tool), "status", oneLine(e.Status), "duration_ms", e.DurationMS, "input", string(e.Input))
	if err := e.hub.audit.Append(e.Record); err != nil {
		e.hub.warnOnce("calls are not being audited: " + err.Error())
	}
	if e.forgetStart != nil {
		e.forgetStart()
	}
}

func (h *Hub) flushRecords() {
	done := make(chan struct{})
	h.records <- func() { close(done) }
	<-done
}

// oneLine keeps hclog from spreading a value over several lines.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }
