package hub

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/lds/lds/host/internal/core/audit"
)

// maxUnrecorded is how many reads may be answered before they are on record.
const maxUnrecorded = 16

// record puts a call in the log and the audit file, in the order that calls
// end. One that may have changed something is there before it is answered.
func (h *Hub) record(r audit.Record, arguments []byte) {
	r.DurationMS = float64(time.Since(r.Time).Microseconds()) / 1000
	h.records <- func() {
		input := audit.Summarise(arguments)
		r.Input = json.RawMessage(input)
		h.log.Info("call", "tool", oneLine(r.Tool), "status", oneLine(r.Status), "duration_ms", r.DurationMS, "input", input)
		if err := h.audit.Append(r); err != nil {
			h.warnOnce("calls are not being audited: " + err.Error())
		}
	}
	if r.Effect != "read" {
		h.flushRecords()
	}
}

func (h *Hub) flushRecords() {
	done := make(chan struct{})
	h.records <- func() { close(done) }
	<-done
}

// oneLine keeps hclog from spreading a value over several lines.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }
