package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"html/template"
	"net/http"
	"time"

	"github.com/lds/lds/plugins/console/internal/board"
)

const (
	// maxWaiting leaves some of the six connections that a browser makes to one server for links and actions.
	maxWaiting = 4
	// maxWait is how long a request is held for its page to change.
	maxWait = 25 * time.Second
	// versionHeader holds the version of the page that a script has, or that it is being sent.
	versionHeader = "Lds-Version"
)

// A view is what one page shows.
type view struct {
	// Template is the name of the one that shows Data.
	Template, Title string
	Data            any
	// Recipient is the agent to which the page's message box writes. It is empty if there is no box.
	Recipient string
}

// A viewer reads what a page shows from the Board.
type viewer func(*board.Look, *http.Request) (view, error)

// A frame is a view, and what every page shows around it.
type frame struct {
	view
	Project, Address, Version string
	Pending                   int
	Faults                    []string
	Content                   template.HTML
	status                    int
}

// page returns the handler of a page. A request that names a version of it is held until there is another.
func (s *Site) page(read viewer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		known := r.Header.Get(versionHeader)
		patience, giveUp := context.WithTimeout(r.Context(), maxWait)
		defer giveUp()
		for {
			look := s.board.Look(r.Context(), known == "")
			page, err := s.render(look, read, r)
			switch {
			case err != nil:
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			case page.Version != known:
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				w.Header().Set(versionHeader, page.Version)
				w.WriteHeader(page.status)
				_ = s.templates.ExecuteTemplate(w, "layout", page) // the browser may have gone
				return
			case !s.awaitChange(patience, look):
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
	}
}

func (s *Site) render(look *board.Look, read viewer, r *http.Request) (frame, error) {
	page := frame{Project: s.board.Name, Address: s.base + r.URL.RequestURI(), status: http.StatusOK}
	var err error
	if page.view, err = read(look, r); err != nil {
		page.view, page.status = view{Template: "failure", Title: "Not shown", Data: err.Error()}, http.StatusNotFound
	}
	page.Pending, page.Faults = len(look.Pending()), look.Faults

	var content bytes.Buffer
	if err := s.templates.ExecuteTemplate(&content, "top", page); err != nil {
		return page, err
	}
	if err := s.templates.ExecuteTemplate(&content, page.Template, page.Data); err != nil {
		return page, err
	}
	sum := sha256.Sum256(content.Bytes())
	page.Version = hex.EncodeToString(sum[:12])
	page.Content = template.HTML(content.String()) // the templates have escaped all that is in it
	return page, nil
}

// awaitChange reports false if ctx ends first, or if too many requests are waiting already.
func (s *Site) awaitChange(ctx context.Context, look *board.Look) bool {
	select {
	case s.waiting <- struct{}{}:
		defer func() { <-s.waiting }()
	default:
		return false
	}
	for ticks := time.Tick(board.Tick); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		if look.Changed() {
			return true
		}
	}
}
