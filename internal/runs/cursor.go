package runs

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk"
)

func (r *Record) cursorFile(s *sdk.Session) string { return filepath.Join(r.folder, "read."+s.Owner) }

// Cursor returns how far the caller has been shown the run's output.
func (r *Record) Cursor(s *sdk.Session) (read Position) {
	data, _ := os.ReadFile(r.cursorFile(s))
	_ = json.Unmarshal(data, &read) // without a cursor, all of the output is new
	return read
}

// TakeNew returns the output that the caller has not been shown, and moves its cursor past that.
func (r *Record) TakeNew(s *sdk.Session) Outputs {
	from := r.Cursor(s)
	outputs := r.Outputs().Since(from)
	outputs = Outputs{outputs[Stdout].settled(), outputs[Stderr].settled()}
	if outputs.End() != from {
		r.SetCursor(s, outputs.End())
	}
	return outputs
}

// SetCursor notes that the caller has been shown the output up to read.
func (r *Record) SetCursor(s *sdk.Session, read Position) {
	data, _ := json.Marshal(read)
	_ = os.WriteFile(r.cursorFile(s), data, 0o600) // at worst, some output is shown twice
}
