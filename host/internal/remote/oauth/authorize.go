package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// After wrongCodeBurst wrong approval codes, one try is allowed in each
// interval. The limit is on the server, as a tunnel hides who is trying.
const (
	wrongCodeBurst    = 5
	wrongCodeInterval = 30 * time.Second
)

// A request is a client's wish for access, which awaits a person's decision.
type request struct {
	client                        Client
	redirectURI, state, challenge string
	issuer                        string
}

// A question is a request that has been put to a person.
type question struct {
	request

	mu sync.Mutex
	// isDenied is set once the person has said no, and isRedeemed once the client has used a code.
	isDenied   bool
	isRedeemed atomic.Bool
}

// An approval is what an authorization code stands for.
type approval struct {
	*question
	readOnly bool
	// family is set once the code has been used, under the Store's lock.
	family string
}

// ask shows the approval page.
func (s *Server) ask(w http.ResponseWriter, r *http.Request) {
	req, err := s.readRequest(r)
	if err != nil { // the redirect URI cannot be trusted
		refused := s.explain(err)
		s.show(w, http.StatusBadRequest, page{Problem: refused.Description})
		return
	}
	switch {
	case r.FormValue("response_type") != "code":
		err = refuse("unsupported_response_type", "response_type must be code")
	case r.FormValue("code_challenge_method") != "S256" || len(req.challenge) != len(hash("")):
		err = refuse("invalid_request", "PKCE with S256 is required")
	default:
		err = s.checkResource(r)
	}
	if err != nil {
		http.Redirect(w, r, req.denial(s.explain(err)), http.StatusSeeOther)
		return
	}
	id := rand.Text()
	s.requests.put(id, &question{request: req})
	s.show(w, http.StatusOK, s.pageFor(id, req, ""))
}

func (s *Server) readRequest(r *http.Request) (request, error) {
	req := request{
		redirectURI: r.FormValue("redirect_uri"),
		state:       r.FormValue("state"),
		challenge:   r.FormValue("code_challenge"),
		issuer:      s.issuer(r),
	}
	state, err := s.Store.Read()
	if err != nil {
		return req, err
	}
	if id := r.FormValue("client_id"); isDocumentID(id) {
		if req.client, err = s.documents.fetch(r.Context(), id); err != nil {
			return req, refuse("invalid_client", "The client cannot be identified: "+err.Error()+".")
		}
	} else if known := state.client(id); known != nil {
		req.client = *known
	} else {
		return req, refuse("invalid_client",
			"This client is not registered here. Remove the connection in the client, and add it again.")
	}
	if req.redirectURI == "" && len(req.client.RedirectURIs) == 1 {
		req.redirectURI = req.client.RedirectURIs[0]
	}
	if !req.client.allows(req.redirectURI) {
		return req, refuse("invalid_request", "The redirect URI is not one that the client registered.")
	}
	return req, nil
}

// decide takes the approval page's form. A second click or a reload sends it again, and the browser follows only the
// last answer. Each answer has a new code, since a client that redeems one twice loses its grant.
func (s *Server) decide(w http.ResponseWriter, r *http.Request) {
	id := r.PostFormValue("request")
	q, ok := s.requests.get(id)
	if !ok {
		s.show(w, http.StatusBadRequest, page{Problem: "This request has expired. Connect again from the client."})
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isRedeemed.Load() {
		s.show(w, http.StatusOK, page{Name: q.client.Name, Connected: true})
		return
	}
	if q.isDenied || r.PostFormValue("decision") != "allow" {
		q.isDenied = true
		s.codes.removeIf(func(a *approval) bool { return a.question == q })
		http.Redirect(w, r, q.denial(&refusal{"access_denied", "the request was denied"}), http.StatusSeeOther)
		return
	}
	typed := r.PostFormValue("approval_code")
	readOnly := r.PostFormValue("access") != "full" || s.Offer().ReadOnly
	status, problem := s.checkCode(typed)
	if problem == "" && readOnly {
		// The first of two clicks is aborted, and must still have its effect.
		if err := s.revokeFullAccess(context.WithoutCancel(r.Context()), q.client.ID); err != nil {
			status, problem = http.StatusInternalServerError, s.explain(err).Description
		}
	}
	if problem != "" {
		again := s.pageFor(id, q.request, problem)
		again.Full, again.Typed = !readOnly, typed
		s.show(w, status, again)
		return
	}
	code := rand.Text()
	s.codes.put(code, &approval{question: q, readOnly: readOnly})
	s.Log.Info("approved", "client", q.client.ID, "name", q.client.Name, "read_only", readOnly)
	http.Redirect(w, r, q.answer(url.Values{"code": {code}}), http.StatusSeeOther)
}

// revokeFullAccess ends a client's tokens and codes that can write.
func (s *Server) revokeFullAccess(ctx context.Context, clientID string) error {
	s.codes.removeIf(func(a *approval) bool { return a.client.ID == clientID && !a.readOnly })
	return s.Store.update(ctx, func(state *State) error {
		if c := state.client(clientID); c != nil {
			c.Grants = slices.DeleteFunc(c.Grants, func(g Grant) bool { return !g.ReadOnly })
		}
		return nil
	})
}

func (s *Server) checkCode(given string) (status int, problem string) {
	// The try is paid for first, so that parallel guesses gain nothing.
	now := time.Now()
	try := s.wrongCodes.ReserveN(now, 1)
	if try.DelayFrom(now) > 0 {
		try.CancelAt(now)
		return http.StatusTooManyRequests, "There have been too many wrong codes. Wait half a minute, then try again."
	}
	// People leave the hyphens out, or type spaces for them.
	bare := strings.NewReplacer("-", "", " ", "").Replace
	given, wanted := bare(strings.TrimSpace(given)), bare(s.ApprovalCode)
	for _, code := range []string{given, strings.ToUpper(given)} {
		if code != "" && subtle.ConstantTimeCompare([]byte(hash(code)), []byte(hash(wanted))) == 1 {
			try.CancelAt(now)
			return http.StatusOK, ""
		}
	}
	s.Log.Warn("a wrong approval code was entered")
	return http.StatusForbidden, "That is not the approval code."
}

func (req request) denial(why *refusal) string {
	return req.answer(url.Values{"error": {why.Code}, "error_description": {why.Description}})
}

// answer returns the address that sends the browser back to the client.
func (req request) answer(values url.Values) string {
	values.Set("iss", req.issuer)
	if req.state != "" {
		values.Set("state", req.state)
	}
	separator := "?"
	if strings.Contains(req.redirectURI, "?") {
		separator = "&"
	}
	return req.redirectURI + separator + values.Encode()
}
