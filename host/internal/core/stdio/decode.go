package stdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxLine is the size of the largest message, in bytes.
const maxLine = 64 << 20

// lines yields the lines of in that are not blank. Of one that is too long it
// keeps only the start.
func lines(in io.Reader) iter.Seq2[[]byte, bool] {
	return func(yield func(line []byte, tooLong bool) bool) {
		reader := bufio.NewReaderSize(in, 64<<10)
		for err := error(nil); err == nil; {
			var line []byte
			size := 0
			for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
				var part []byte
				part, err = reader.ReadSlice('\n')
				size += len(part)
				if size <= maxLine {
					line = append(line, part...)
				}
			}
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
			if len(line) > 0 && !yield(line, size > maxLine) {
				return
			}
		}
	}
}

// decode returns the message on a line, or else the error response to send.
func decode(line []byte, tooLong bool) (msg jsonrpc.Message, refusal []byte) {
	switch {
	case tooLong:
		return nil, refuse(line, jsonrpc.CodeInvalidRequest, "the message is over the limit of 64 MiB")
	case !json.Valid(line):
		return nil, refuse(nil, jsonrpc.CodeParseError, "parse error: each line must be one JSON value")
	case line[0] != '{':
		return nil, refuse(nil, jsonrpc.CodeInvalidRequest,
			"invalid request: a message is one JSON object, and batches are not taken")
	}
	msg, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil, refuse(line, jsonrpc.CodeInvalidRequest, "invalid request: "+err.Error())
	}
	return msg, nil
}

func refuse(line []byte, code int64, message string) []byte {
	response, _ := json.Marshal(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", findID(line), jsonrpc.Error{Code: code, Message: message}})
	return response
}

// findID returns the id of a message that may be cut short, or nil.
func findID(line []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(line[:min(len(line), 1<<20)]))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var value json.RawMessage
		key, _ := decoder.Token()
		if err = decoder.Decode(&value); err == nil && key == "id" && bytes.ContainsAny(value[:1], `"-0123456789`) {
			return value
		}
	}
	return nil
}
