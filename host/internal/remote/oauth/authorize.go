package oauth

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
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

// An approval is what an authorization code stands for.
type approval struct {
	request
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
		req.deny(w, r, s.explain(err))
		return
	}
	id := rand.Text()
	s.requests.put(id, req)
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
		return req, refuse(
			"invalid_client",
			"This client is not registered here. Remove the connection in the client, and add it again.",
		)
	}
	if req.redirectURI == "" && len(req.client.RedirectURIs) == 1 {
		req.redirectURI = req.client.RedirectURIs[0]
	}
	if !req.client.allows(req.redirectURI) {
		return req, refuse("invalid_request", "The redirect URI is not one that the client registered.")
	}
	return req, nil
}

// decide takes the approval page's form.
func (s *Server) decide(w http.ResponseWriter, r *http.Request) {
	id := r.PostFormValue("request")
	req, ok := s.requests.get(id)
	if !ok {
		s.show(w, http.StatusBadRequest, page{Problem: "This request has expired. Connect again from the client."})
		return
	}
	if r.PostFormValue("decision") != "allow" {
		s.requests.remove(id)
		req.deny(w, r, &refusal{"access_denied", "the request was denied"})
		return
	}
	readOnly := r.PostFormValue("access") != "full"
	if status, problem := s.checkCode(r.PostFormValue("approval_code")); problem != "" {
		again := s.pageFor(id, req, problem)
		again.Full = !readOnly
		s.show(w, status, again)
		return
	}
	s.requests.remove(id)
	code := rand.Text()
	s.codes.put(code, &approval{request: req, readOnly: readOnly})
	s.Log.Info("approved", "client", req.client.ID, "name", req.client.Name, "read_only", readOnly)
	req.answer(w, r, url.Values{"code": {code}})
}

func (s *Server) checkCode(given string) (status int, problem string) {
	// The try is paid for first, so that parallel guesses gain nothing.
	now := time.Now()
	try := s.wrongCodes.ReserveN(now, 1)
	if try.DelayFrom(now) > 0 {
		try.CancelAt(now)
		return http.StatusTooManyRequests, "There have been too many wrong codes. Wait half a minute, then try again."
	}
	for _, code := range []string{strings.TrimSpace(given), strings.ToUpper(strings.TrimSpace(given))} {
		if subtle.ConstantTimeCompare([]byte(hash(code)), []byte(hash(s.ApprovalCode))) == 1 {
			try.CancelAt(now)
			return http.StatusOK, ""
		}
	}
	s.Log.Warn("a wrong approval code was entered")
	return http.StatusForbidden, "That is not the approval code."
}

func (req request) deny(w http.ResponseWriter, r *http.Request, why *refusal) {
	req.answer(w, r, url.Values{"error": {why.Code}, "error_description": {why.Description}})
}

// answer sends the browser back to the client.
func (req request) answer(w http.ResponseWriter, r *http.Request, values url.Values) {
	values.Set("iss", req.issuer)
	if req.state != "" {
		values.Set("state", req.state)
	}
	separator := "?"
	if strings.Contains(req.redirectURI, "?") {
		separator = "&"
	}
	http.Redirect(w, r, req.redirectURI+separator+values.Encode(), http.StatusSeeOther)
}
