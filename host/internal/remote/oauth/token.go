package oauth

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// raceWindow is how long a refresh that is repeated gets the same answer. A
// client whose parallel calls all meet an expired token refreshes once for each.
const raceWindow = 3 * time.Second

func (s *Server) token(r *http.Request) (any, error) {
	if err := r.ParseForm(); err != nil {
		return nil, refuse("invalid_request", "the body must be a form of at most 16 KiB")
	}
	if err := s.checkResource(r); err != nil {
		return nil, err
	}
	var exchange func(*State, *http.Request, string) (tokens, error)
	switch r.PostFormValue("grant_type") {
	case "authorization_code":
		exchange = s.redeem
	case "refresh_token":
		exchange = s.refresh
	default:
		return nil, refuse("unsupported_grant_type", "grant_type must be authorization_code or refresh_token")
	}
	user, _, _ := r.BasicAuth()
	user, _ = url.QueryUnescape(user)

	var issued tokens
	var refused error
	err := s.Store.update(r.Context(), func(state *State) (err error) {
		if issued, err = exchange(state, r, cmp.Or(r.PostFormValue("client_id"), user)); errors.Is(err, errReused) {
			refused = err
			return nil // the revocation must be stored
		}
		return err
	})
	return issued, cmp.Or(err, refused)
}

var (
	errReused       = refuse("invalid_grant", "it was used before, so its grant has been revoked; authorize again")
	errUnknownGrant = refuse("invalid_grant", "it is unknown, expired, revoked or another client's; authorize again")
)

// unknown tells a client that has been forgotten to register again.
func unknown(state *State, clientID string) error {
	if state.client(clientID) == nil && !isDocumentID(clientID) {
		return refuse("invalid_client", "the client is not registered here")
	}
	return errUnknownGrant
}

func (s *Server) redeem(state *State, r *http.Request, clientID string) (tokens, error) {
	a, ok := s.codes.get(r.PostFormValue("code"))
	if !ok || a.client.ID != clientID || state.client(clientID) == nil && !isDocumentID(clientID) {
		return tokens{}, unknown(state, clientID)
	}
	if hash(r.PostFormValue("code_verifier")) != a.challenge ||
		cmp.Or(r.PostFormValue("redirect_uri"), a.redirectURI) != a.redirectURI {
		return tokens{}, refuse("invalid_grant", "code_verifier or redirect_uri does not match the authorization request")
	}
	if a.family != "" {
		state.revoke(inFamily(a.family))
		return tokens{}, errReused
	}
	a.family = rand.Text()
	a.isRedeemed.Store(true)
	grant := Grant{Audience: s.audience(), ReadOnly: a.readOnly}
	issued := grant.issue(a.family, accessLifetime)
	state.approve(a.client, grant)
	return issued, nil
}

func (s *Server) refresh(state *State, r *http.Request, clientID string) (tokens, error) {
	secret := r.PostFormValue("refresh_token")
	client, grant := state.find(inFamily(familyOf(secret)))
	if grant == nil || client.ID != clientID || !grant.Live() || grant.Audience != s.audience() {
		return tokens{}, unknown(state, clientID)
	}
	if hash(secret) == grant.Refresh.Hash {
		issued := grant.issue(familyOf(secret), accessLifetime)
		s.rotations.remove(secret) // of a try that could not be stored
		s.rotations.put(secret, issued)
		return issued, nil
	}
	if issued, ok := s.rotations.get(secret); ok && hash(issued.Refresh) == grant.Refresh.Hash {
		return issued, nil
	}
	s.Log.Warn("a refresh token was used twice, so its grant is revoked", "client", clientID)
	state.revoke(inFamily(familyOf(secret)))
	return tokens{}, errReused
}

// revoke ends the grant of an access or refresh token. An unknown one is no error.
func (s *Server) revoke(r *http.Request) (any, error) {
	secret := r.PostFormValue("token")
	if secret == "" {
		return nil, refuse("invalid_request", "token is required")
	}
	match := func(g Grant) bool { return g.Family == hash(familyOf(secret)) || g.access(hash(secret)).Hash != "" }
	state, err := s.Store.Read()
	if err != nil {
		return nil, err
	}
	if _, grant := state.find(match); grant != nil {
		err = s.Store.update(r.Context(), func(state *State) error {
			state.revoke(match)
			return nil
		})
	}
	return struct{}{}, err
}
