package oauth

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
)

const (
	base     = "https://lds.example"
	callback = "https://client.example/back?keep=1"
	verifier = "a-verifier-that-has-forty-three-characters-"
)

// A fixture is a Server, and one client's dealings with it.
type fixture struct {
	*Server
	t        *testing.T
	mux      *http.ServeMux
	clientID string
}

func start(t *testing.T, path, baseURL string) *fixture {
	server, err := New(
		t.Context(),
		Options{
			Store:   Open(path),
			BaseURL: baseURL,
			Public:  true,
			Log:     hclog.NewNullLogger(),
			Offer:   func() Offer { return Offer{Root: "/p", Mode: "strict"} },
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Server: server, t: t, mux: http.NewServeMux()}
	server.Routes(f.mux)
	f.mux.Handle(Endpoint,
		server.Protect(func(w http.ResponseWriter, _ *http.Request, b Bearer) { _ = json.NewEncoder(w).Encode(b) }))
	return f
}

func newFixture(t *testing.T) *fixture {
	f := start(t, filepath.Join(t.TempDir(), "state.json"), base)
	f.clientID = f.signUp(callback)
	return f
}

func (f *fixture) do(method, target, body string, header ...string) *httptest.ResponseRecorder {
	req, reply := httptest.NewRequest(method, base+target, strings.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	f.mux.ServeHTTP(reply, req)
	return reply
}

func (f *fixture) want(reply *httptest.ResponseRecorder, status int, part string) {
	f.t.Helper()
	text := reply.Header().Get("Location") + reply.Header().Get("WWW-Authenticate") + reply.Body.String()
	if reply.Code != status || !strings.Contains(text, part) {
		f.t.Fatalf("want %d with %q, got %d: %s", status, part, reply.Code, text)
	}
}

func (f *fixture) signUp(redirect string) string {
	var m metadata
	_ = json.Unmarshal(
		f.do("POST", "/oauth/register", `{"client_name":"Test","redirect_uris":["`+redirect+`"]}`).Body.Bytes(), &m)
	return m.ID
}

func (f *fixture) authorize(changes url.Values) *httptest.ResponseRecorder {
	query := url.Values{
		"response_type": {"code"}, "client_id": {f.clientID}, "redirect_uri": {callback}, "state": {"a&b"},
		"code_challenge": {hash(verifier)}, "code_challenge_method": {"S256"}, "resource": {base + Endpoint},
	}
	maps.Copy(query, changes)
	return f.do("GET", "/oauth/authorize?"+query.Encode(), "")
}

// submit opens the approval page and sends its form.
func (f *fixture) submit(form string, header ...string) *httptest.ResponseRecorder {
	shown := f.authorize(nil)
	f.want(shown, http.StatusOK, `name="request"`)
	id := regexp.MustCompile(`name="request" value="(\w+)"`).FindStringSubmatch(shown.Body.String())[1]
	return f.do("POST", "/oauth/authorize", "request="+id+"&"+form, header...)
}

func (f *fixture) code(access string) string {
	reply := f.submit("decision=allow&access=" + access + "&approval_code=+" + strings.ToLower(f.ApprovalCode))
	f.want(reply, http.StatusSeeOther, "iss=https%3A%2F%2Flds.example&state=a%26b")
	return regexp.MustCompile(`\?keep=1&code=(\w+)`).FindStringSubmatch(reply.Header().Get("Location"))[1]
}

func (f *fixture) redeemCode(code, withVerifier string) *httptest.ResponseRecorder {
	return f.do(
		"POST",
		"/oauth/token",
		url.Values{
			"grant_type":    {"authorization_code"},
			"client_id":     {f.clientID},
			"code":          {code},
			"code_verifier": {cmp.Or(withVerifier, verifier)},
		}.Encode(),
	)
}

func (f *fixture) renew(t tokens) *httptest.ResponseRecorder {
	return f.do("POST", "/oauth/token",
		url.Values{"grant_type": {"refresh_token"}, "client_id": {f.clientID}, "refresh_token": {t.Refresh}}.Encode())
}

func (f *fixture) issued(reply *httptest.ResponseRecorder) (t tokens) {
	f.t.Helper()
	f.want(reply, http.StatusOK, `"token_type":"Bearer"`)
	_ = json.Unmarshal(reply.Body.Bytes(), &t)
	return t
}

func (f *fixture) connect() tokens { return f.issued(f.redeemCode(f.code("full"), "")) }

func (f *fixture) use(t tokens) *httptest.ResponseRecorder {
	return f.do("POST", Endpoint, "", "Authorization", "Bearer "+t.Access)
}

func TestAGrantHasTheAccessThatWasChosen(t *testing.T) {
	f := newFixture(t)
	f.want(f.do("POST", Endpoint, ""), 401,
		`resource_metadata="https://lds.example/.well-known/oauth-protected-resource/mcp", scope="mcp"`)
	f.want(f.use(f.connect()), 200, `"ReadOnly":false`)
	f.want(f.use(f.issued(f.renew(f.issued(f.redeemCode(f.code("read"), ""))))), 200, `"ReadOnly":true`)
	f.want(f.submit("decision=deny"), 303, "error=access_denied")
	f.want(f.submit("decision=allow&approval_code="+f.ApprovalCode, "Sec-Fetch-Site", "cross-site"), 403, "cross-origin")
}

func TestBadAuthorizationRequests(t *testing.T) {
	f := newFixture(t)
	f.want(f.authorize(url.Values{"client_id": {"absent"}}), 400, "not registered")
	f.want(f.authorize(url.Values{"redirect_uri": {"https://client.example/back"}}), 400,
		"not one that the client registered")
	f.want(f.authorize(url.Values{"code_challenge_method": {"plain"}}), 303, "error=invalid_request")
	f.want(f.authorize(url.Values{"response_type": {"token"}}), 303, "error=unsupported_response_type")
	f.want(f.authorize(url.Values{"resource": {"https://other.example/mcp"}}), 303, "error=invalid_target")

	f.clientID = f.signUp("http://localhost:1/cb")
	f.want(f.authorize(url.Values{"redirect_uri": {"http://localhost:2/cb"}}), 200, "a program on your computer")
	f.want(f.authorize(url.Values{"redirect_uri": {"http://localhost.example:1/cb"}}), 400, "not one that")
	for _, uri := range []string{
		"http://client.example/", "javascript:alert(1)", "https://a@b.example/", "https://client.example/#x",
	} {
		f.want(f.do("POST", "/oauth/register", `{"redirect_uris":["`+uri+`"]}`), 400, "invalid_redirect_uri")
	}
}

func TestWrongCodesAreLimitedAndRightOnesAreNot(t *testing.T) {
	f := newFixture(t)
	for range 2 * wrongCodeBurst {
		f.code("full")
	}
	for range wrongCodeBurst {
		f.want(f.submit("decision=allow&approval_code=guess"), 403, "not the approval code")
	}
	f.want(f.submit("decision=allow&approval_code="+f.ApprovalCode), 429, "too many wrong codes")
}

func TestACodeWorksOnceForItsClient(t *testing.T) {
	f := newFixture(t)
	code := f.code("full")
	f.want(f.redeemCode(code, "another verifier"), 400, "invalid_grant")
	other := *f
	other.clientID = f.signUp(callback)
	f.want(other.redeemCode(code, ""), 400, "invalid_grant")
	first := f.issued(f.redeemCode(code, ""))
	f.want(other.renew(first), 400, "invalid_grant")
	f.want(f.use(first), 200, f.clientID)
	f.want(f.redeemCode(code, ""), 400, "used before")
	f.want(f.use(first), 401, "invalid_token")
}

func TestAReusedRefreshTokenRevokesItsGrant(t *testing.T) {
	f := newFixture(t)
	first, bystander := f.connect(), f.connect()
	f.rotations.lifetime = refreshLifetime
	second := f.issued(f.renew(first))
	if raced := f.issued(f.renew(first)); raced != second || second.Refresh == first.Refresh {
		t.Errorf("%v became %v, and in a race %v", first, second, raced)
	}
	f.rotations.lifetime = 0
	third := f.issued(f.renew(second))
	f.want(f.renew(second), 400, "used before")
	f.want(f.use(third), 401, "invalid_token")
	f.want(f.renew(third), 400, "invalid_grant")
	f.want(f.use(bystander), 200, f.clientID)
}

func TestRevocationAndExpiry(t *testing.T) {
	f := newFixture(t)
	byAccess, byRefresh, byOperator := f.connect(), f.connect(), f.connect()
	for _, secret := range []string{byAccess.Access, byRefresh.Refresh, "unknown"} {
		f.want(f.do("POST", "/oauth/revoke", "token="+secret), 200, "{}")
	}
	f.want(f.renew(byAccess), 400, "invalid_grant")
	f.want(f.use(byRefresh), 401, "")
	f.want(f.use(byOperator), 200, "")
	if err := Open(f.Store.file.Path).Revoke(t.Context(), f.clientID); err != nil {
		t.Fatal(err)
	}
	f.want(f.use(byOperator), 401, "")
	f.want(f.renew(byOperator), 401, "invalid_client")

	expired, _ := f.Store.LocalToken(t.Context(), base, "old", false, -1)
	f.want(f.use(tokens{Access: expired}), 401, "expired")
}

func TestStateSurvivesAndHoldsNoSecret(t *testing.T) {
	f := newFixture(t)
	code := f.code("full")
	got := f.issued(f.redeemCode(code, ""))
	stored, _ := os.ReadFile(f.Store.file.Path)
	for _, secret := range []string{code, hash(code), got.Access, familyOf(got.Refresh)} {
		if strings.Contains(string(stored), secret) {
			t.Errorf("%s is in %s", secret, stored)
		}
	}
	restarted := start(t, f.Store.file.Path, base)
	f.want(restarted.use(got), 200, f.clientID)
	if restarted.ApprovalCode != f.ApprovalCode {
		t.Error("the approval code changed")
	}
	f.want(start(t, f.Store.file.Path, "https://elsewhere.example").use(got), 401, "invalid_token")
}

func TestAnotherProgramsStateIsLeftAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "state.json"), `{"version":1,"clients":{"a":{}}}`
	_ = os.WriteFile(path, []byte(text), 0o600)
	_, err := New(t.Context(), Options{Store: Open(path)})
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != text {
		t.Errorf("got %s, %v", kept, err)
	}
}

func TestRegistrationsCannotPushOutAnApprovedClient(t *testing.T) {
	f := newFixture(t)
	got := f.connect()
	for range maxUnapproved + 5 {
		f.signUp(callback)
	}
	if state, _ := f.Store.Read(); len(state.Clients) != maxUnapproved+1 {
		t.Errorf("%d clients", len(state.Clients))
	}
	f.want(f.use(got), 200, f.clientID)
	f.want(f.do("POST", "/oauth/register", `{"client_name":"`+strings.Repeat("x", maxBody)+`"}`), 400, "16 KiB")
}
