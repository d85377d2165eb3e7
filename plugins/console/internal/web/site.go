// Package web serves the operator's pages.
//
// Each page is rendered whole, on the server. Its script then asks for the same
// address again, and the server answers when the page would look different.
//
// The server checks Host and Origin, and a page cannot be framed. The cookie is tied to a secret path, so the
// browser does not send it to an agent's dev server on another port.
package web

import (
	"crypto/rand"
	"embed"
	"html/template"
	"net/http"
	"sync"

	"github.com/lds/lds/plugins/console/internal/board"
)

//go:embed static templates
var embedded embed.FS

// A Site is the pages of one Board.
type Site struct {
	board *board.Board
	// key is in the printed address. It is exchanged for a cookie that holds pass, and that is good only below base.
	key, pass, base string
	routes          http.Handler
	templates       *template.Template
	// waiting has an element for each request that is held until its page changes.
	waiting chan struct{}
	patches patchCache

	// acting makes actions take turns, and guards done, which has the replies to those that succeeded.
	acting sync.Mutex
	done   map[string]reply
}

// New returns a Site with secrets of its own.
func New(b *board.Board) *Site {
	s := &Site{
		board: b, key: rand.Text(), pass: rand.Text(), base: "/" + rand.Text()[:16],
		waiting: make(chan struct{}, maxWaiting), done: map[string]reply{},
	}
	s.templates = template.Must(template.New("").Funcs(s.functions()).ParseFS(embedded, "templates/*.html"))

	routes := http.NewServeMux()
	routes.Handle("GET /static/{file}", http.FileServerFS(embedded))
	routes.Handle("GET /{$}", s.page(s.home))
	routes.Handle("GET /agents/{agent}", s.page(s.timeline))
	routes.Handle("GET /agents/{agent}/review", s.page(s.review))
	routes.Handle("GET /runs/{run}", s.page(s.run))
	routes.Handle("GET /steps/{step}", s.page(s.step))
	routes.Handle("GET /steps/{step}/undo", s.page(s.undoPreview))
	routes.Handle("POST /steps/{step}/undo", s.action(s.undo))
	routes.Handle("POST /requests/{request}", s.action(s.answer))
	routes.Handle("POST /grants/{grant}/revoke", s.action(s.revoke))
	routes.Handle("POST /agents/{agent}/stop", s.action(s.stop))
	routes.Handle("POST /agents/{agent}/resume", s.action(s.resume))
	routes.Handle("POST /agents/{agent}/message", s.action(s.tell))
	s.routes = http.StripPrefix(s.base, routes)
	return s
}
