//go:build realclients

package realclients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

// A call is a use of a tool of lds that the model asks for.
type call struct {
	tool string
	args rig.Args
}

// A script returns the model's next call, given the results of those before it. It returns nil at its end.
type script func(results []string) *call

// calls returns the script that makes the given calls in order.
func calls(list ...call) script {
	return func(results []string) *call {
		if len(results) == len(list) {
			return nil
		}
		return &list[len(results)]
	}
}

// A conversation is what a client has sent to the model.
type conversation struct {
	// offered names each tool that the model could call.
	offered []string
	results []string
}

// An api is one vendor's way to talk to a model.
type api interface {
	// read returns what a request holds. A request that offers no tool is not part of the job.
	read(body []byte) (conversation, error)
	// answer streams next as call number n, or a last word if next is nil.
	answer(w io.Writer, n int, next *call)
}

// A model is a server that follows a script.
type model struct {
	url string

	mu   sync.Mutex
	last conversation
}

func startModel(t *testing.T, vendor api, follow script) *model {
	m := &model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard, err := vendor.read(body)
		if r.Method != http.MethodPost || err != nil {
			http.NotFound(w, r)
			return
		}
		var next *call
		if heard.offered != nil {
			m.mu.Lock()
			m.last, next = heard, follow(heard.results)
			m.mu.Unlock()
		}
		w.Header().Set("Content-Type", "text/event-stream")
		vendor.answer(w, len(heard.results), next)
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) heard() conversation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

// object is a JSON object of a vendor's API.
type object map[string]any

// send writes one server-sent event.
func send(w io.Writer, event object) {
	if kind, ok := event["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", kind)
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(event))
}

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// blocks is content that the APIs give either as a string or as a list of blocks.
type blocks []block

type block struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Content blocks `json:"content"`
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func (b blocks) text() (text string) {
	for _, one := range b {
		text += one.Text
	}
	return text
}
