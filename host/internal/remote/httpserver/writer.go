package httpserver

import (
	"net/http"
	"time"

	"github.com/lds/lds/host/internal/core/backpressure"
)

// writeTimeout is how long a client may take to read one piece of a reply.
const writeTimeout = time.Minute

// A countedWriter counts each write against its client's gate for as long as it lasts.
type countedWriter struct {
	http.ResponseWriter
	controller *http.ResponseController
	gate       *backpressure.Gate
}

func (w countedWriter) begin() (done func()) {
	_ = w.controller.SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.gate.Writing()
}

func (w countedWriter) Write(p []byte) (int, error) {
	defer w.begin()()
	return w.ResponseWriter.Write(p)
}

// Flush implements http.Flusher.
func (w countedWriter) Flush() {
	defer w.begin()()
	_ = w.controller.Flush() // the next write fails too
}

// Unwrap serves http.ResponseController.
func (w countedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
