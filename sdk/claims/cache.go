package claims

import (
	"bytes"
	"encoding/json"
	"sync/atomic"

	"github.com/lds/lds/sdk/store"
)

// decoded holds records, and the JSON that they came from.
type decoded struct {
	text    json.RawMessage
	records []record
}

// lastDecoded spares a call from decoding the same claims for each one that it looks up.
var lastDecoded atomic.Pointer[decoded]

// readShared is file.Read, but other callers may get the same slice. It reads the file each time.
func readShared(file store.File[[]record]) ([]record, error) {
	text, err := store.File[json.RawMessage](file).Read()
	if err != nil || len(text) == 0 {
		return nil, err
	}
	if last := lastDecoded.Load(); last != nil && bytes.Equal(last.text, text) {
		return last.records, nil
	}
	var records []record
	if json.Unmarshal(text, &records) != nil {
		return file.Read() // for its error
	}
	lastDecoded.Store(&decoded{text, records})
	return records, nil
}
