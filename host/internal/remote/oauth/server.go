// Package oauth is the OAuth 2.1 authorization server of `lds serve`, and the
// check of its tokens. Clients are public, tokens are opaque, and a person
// approves each grant with the code that the server printed.
//
//   - A client id may be the https URL of a metadata document. It is fetched from public
//     addresses only, with no redirect, in at most 5 s and 5 KiB.
//   - A redirect URI is https, or http on loopback, where any port matches. A client's other
//     URIs, such as Cursor's cursor:// one, are dropped when it registers.
//   - The one scope is "mcp". Whether access is read-only is the person's choice.
//   - For 3 s the same refresh gets the same answer, as a client with parallel calls sends it
//     more than once.
//   - The oldest goes when there are over 100 clients that were never approved, 200 requests
//     that await approval, which last ten minutes, or 20 grants of one client.
//
// An authorization code lasts five minutes.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/time/rate"
)

const (
	// Endpoint is the path of the protected resource.
	Endpoint = "/mcp"
	// scope is the only one. Whether a client may write is the person's choice.
	scope = "mcp"

	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	maxBody              = 16 << 10
)

// Options describe a Server.
type Options struct {
	Store *Store
	// BaseURL is the server's origin. If Public is false it is on loopback, and
	// each request is answered under the name that it came by.
	BaseURL string
	Public  bool
	// ApprovalCode, if set, stands in for the stored one.
	ApprovalCode string
	// Offer describes what an approval gives access to.
	Offer func() Offer
	Log   hclog.Logger
}

// A Server issues and checks tokens. It must sit behind a check of the Host header.
type Server struct {
	Options
	documents  *documents
	wrongCodes *rate.Limiter
	requests   *expiringMap[*question]
	codes      *expiringMap[*approval]
	rotations  *expiringMap[tokens]
}

// New returns a Server, and makes its Store if that is new.
func New(ctx context.Context, o Options) (*Server, error) {
	err := o.Store.update(ctx, func(state *State) error {
		state.URL, o.ApprovalCode = o.BaseURL, cmp.Or(strings.TrimSpace(o.ApprovalCode), state.ApprovalCode)
		return nil
	})
	return &Server{
		Options:    o,
		documents:  newDocuments(),
		wrongCodes: rate.NewLimiter(rate.Every(wrongCodeInterval), wrongCodeBurst),
		requests:   newExpiringMap[*question](10 * time.Minute),
		codes:      newExpiringMap[*approval](5 * time.Minute),
		rotations:  newExpiringMap[tokens](raceWindow),
	}, err
}

// Routes adds the server's endpoints to mux.
func (s *Server) Routes(mux *http.ServeMux) {
	for _, suffix := range []string{"", Endpoint} {
		mux.HandleFunc(resourceMetadataPath+suffix, s.resourceMetadata)
		mux.Handle("/.well-known/oauth-authorization-server"+suffix, s.api(http.MethodGet, http.StatusOK, s.serverMetadata))
	}
	mux.Handle("/oauth/register", s.api(http.MethodPost, http.StatusCreated, s.register))
	mux.Handle("/oauth/token", s.api(http.MethodPost, http.StatusOK, s.token))
	mux.Handle("/oauth/revoke", s.api(http.MethodPost, http.StatusOK, s.revoke))
	mux.HandleFunc("GET /oauth/authorize", s.ask)
	sameOrigin := http.NewCrossOriginProtection()
	_ = sameOrigin.AddTrustedOrigin(s.BaseURL) // a tunnel may rewrite Host
	mux.Handle("POST /oauth/authorize", sameOrigin.Handler(http.MaxBytesHandler(http.HandlerFunc(s.decide), maxBody)))
}

func (s *Server) issuer(r *http.Request) string {
	if s.Public {
		return s.BaseURL
	}
	return "http://" + r.Host
}

func (s *Server) audience() string { return s.BaseURL + Endpoint }

// checkResource refuses a request for a token that is meant for someone else.
func (s *Server) checkResource(r *http.Request) error {
	for _, resource := range r.Form["resource"] {
		origin := strings.TrimSuffix(strings.TrimSuffix(resource, "/"), Endpoint)
		if !strings.EqualFold(origin, s.issuer(r)) {
			return refuse("invalid_target", "the resource here is "+s.issuer(r)+Endpoint)
		}
	}
	return nil
}

func (s *Server) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource:               s.issuer(r) + Endpoint,
		ResourceName:           "lds",
		AuthorizationServers:   []string{s.issuer(r)},
		ScopesSupported:        []string{scope},
		BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

func (s *Server) serverMetadata(r *http.Request) (any, error) {
	issuer := s.issuer(r)
	return struct {
		oauthex.AuthServerMeta
		JWKSURI string `json:"jwks_uri,omitempty"` // hides the empty one, which clients refuse
	}{AuthServerMeta: oauthex.AuthServerMeta{
		Issuer:                                     issuer,
		AuthorizationEndpoint:                      issuer + "/oauth/authorize",
		TokenEndpoint:                              issuer + "/oauth/token",
		RegistrationEndpoint:                       issuer + "/oauth/register",
		RevocationEndpoint:                         issuer + "/oauth/revoke",
		ScopesSupported:                            []string{scope},
		ResponseTypesSupported:                     []string{"code"},
		GrantTypesSupported:                        []string{"authorization_code", "refresh_token"},
		CodeChallengeMethodsSupported:              []string{"S256"},
		TokenEndpointAuthMethodsSupported:          []string{"none"},
		RevocationEndpointAuthMethodsSupported:     []string{"none"},
		ClientIDMetadataDocumentSupported:          true,
		AuthorizationResponseIssParameterSupported: true,
	}}, nil
}

// A Bearer is who a request's token was issued to.
type Bearer struct {
	ClientID string
	ReadOnly bool
}

// Protect passes on only the requests that carry a live token for this server.
func (s *Server) Protect(next func(http.ResponseWriter, *http.Request, Bearer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var bearer Bearer
		verify := func(_ context.Context, secret string, _ *http.Request) (*auth.TokenInfo, error) {
			state, err := s.Store.Read()
			if err != nil {
				return nil, s.explain(err)
			}
			hashed := hash(secret)
			client, grant := state.find(func(g Grant) bool { return g.Audience == s.audience() && g.access(hashed).Hash != "" })
			if grant == nil {
				return nil, auth.ErrInvalidToken
			}
			bearer = Bearer{ClientID: client.ID, ReadOnly: grant.ReadOnly}
			return &auth.TokenInfo{UserID: client.ID, Scopes: []string{scope}, Expiration: grant.access(hashed).Expires}, nil
		}
		require := auth.RequireBearerToken(
			verify,
			&auth.RequireBearerTokenOptions{
				ResourceMetadataURL: s.issuer(r) + resourceMetadataPath + Endpoint,
				Scopes:              []string{scope},
			},
		)
		require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next(w, r, bearer) })).ServeHTTP(w, r)
	}
}

// A refusal is an error as OAuth reports it.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func refuse(code, description string) error { return &refusal{code, description} }

func (e *refusal) Error() string { return e.Description }

func (e *refusal) status() int {
	return cmp.Or(
		map[string]int{"invalid_client": http.StatusUnauthorized, "server_error": http.StatusInternalServerError}[e.Code],
		http.StatusBadRequest,
	)
}

// explain returns what a client is told of err. The server's own faults go to the log only.
func (s *Server) explain(err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	s.Log.Error("OAuth failed", "error", err)
	return &refusal{"server_error", "lds could not use its OAuth state; its log says why"}
}

// api makes a JSON endpoint. Any web page may call it, as no cookie gives it authority.
func (s *Server) api(method string, status int, answer func(*http.Request) (any, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "*")
		w.Header().Set("Cache-Control", "no-store")
		if r.Method == http.MethodOptions {
			return
		}
		if r.Method != method {
			w.Header().Set("Allow", method)
			http.Error(w, fmt.Sprintf("use %s here", method), http.StatusMethodNotAllowed)
			return
		}
		body, err := answer(r)
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			refused := s.explain(err)
			body = refused
			w.WriteHeader(refused.status())
		} else {
			w.WriteHeader(status)
		}
		_ = json.NewEncoder(w).Encode(body)
	}), maxBody)
}
