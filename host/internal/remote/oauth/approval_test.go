package oauth

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestASecondClickNeverSendsACodeAgain(t *testing.T) {
	f := newFixture(t)
	open := func() (click func(decision string) *httptest.ResponseRecorder) {
		id := regexp.MustCompile(`name="request" value="(\w+)"`).FindStringSubmatch(f.authorize(nil).Body.String())[1]
		return func(decision string) *httptest.ResponseRecorder {
			form := url.Values{"request": {id}, "decision": {decision}, "approval_code": {f.ApprovalCode}}
			return f.do("POST", "/oauth/authorize", form.Encode())
		}
	}
	codeIn := func(reply *httptest.ResponseRecorder) string {
		return regexp.MustCompile(`code=(\w+)`).FindStringSubmatch(reply.Header().Get("Location"))[1]
	}

	click := open()
	first, second := codeIn(click("allow")), codeIn(click("allow"))
	earlier, later := f.issued(f.redeemCode(first, "")), f.issued(f.redeemCode(second, ""))
	f.want(click("allow"), http.StatusOK, "is connected")
	f.want(f.use(earlier), http.StatusOK, f.clientID)
	f.want(f.use(later), http.StatusOK, f.clientID)

	click = open()
	unused := codeIn(click("allow"))
	f.want(click("deny"), http.StatusSeeOther, "error=access_denied")
	f.want(click("allow"), http.StatusSeeOther, "error=access_denied")
	f.want(f.redeemCode(unused, ""), http.StatusBadRequest, "invalid_grant")
}

func TestTheCodeIsTakenWithoutItsHyphens(t *testing.T) {
	f := newFixture(t)
	for _, separator := range []string{"", "+"} {
		f.want(f.submit("decision=allow&approval_code="+strings.ReplaceAll(f.ApprovalCode, "-", separator)), 303, "code=")
	}
	f.want(f.submit("decision=allow&approval_code=--"), http.StatusForbidden, "not the approval code")
}

func TestApprovingAsReadOnlyEndsFullAccess(t *testing.T) {
	f := newFixture(t)
	full, unused := f.connect(), f.code("full")
	reader := f.issued(f.redeemCode(f.code("read"), ""))
	f.want(f.use(full), http.StatusUnauthorized, "")
	f.want(f.renew(full), http.StatusBadRequest, "invalid_grant")
	f.want(f.redeemCode(unused, ""), http.StatusBadRequest, "invalid_grant")
	f.want(f.use(reader), http.StatusOK, `"ReadOnly":true`)
}

func TestAReadOnlyServerOffersNoFullAccess(t *testing.T) {
	f := newFixture(t)
	f.Offer = func() Offer { return Offer{ReadOnly: true, Outside: []string{"one", "two"}} }
	shown := f.authorize(nil).Body.String()
	sdktest.Equal(t, strings.Contains(shown, `value="full"`), false)
	sdktest.Contains(t, shown, "one, two")
	f.want(f.use(f.connect()), http.StatusOK, `"ReadOnly":true`)
}

func TestRegistrationKeepsTheUsableRedirects(t *testing.T) {
	f := newFixture(t)
	const uris = `"cursor://app/callback","https://client.example/back","http://localhost:8787/callback"`
	f.want(f.do("POST", "/oauth/register", `{"redirect_uris":[`+uris+`]}`), http.StatusCreated,
		`"redirect_uris":["https://client.example/back","http://localhost:8787/callback"]`)
}
