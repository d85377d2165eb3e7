package publicity

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// fakeGH answers as gh does, by the name of the host or the repository.
const fakeGH = `#!/bin/sh
case "$*" in
"auth status --hostname=github.logged-out.invalid") echo 'You are not logged into any GitHub hosts.' >&2; exit 1 ;;
"auth status --hostname=github.offline.invalid") echo 'The token in keyring is invalid.' >&2; exit 1 ;;
auth*) ;;
*" github.com/o/public") echo '{"visibility":"PUBLIC","isFork":false,"parent":null,"nameWithOwner":"o/public"}' ;;
*" ghe.example.invalid/o/inner")
	echo '{"visibility":"INTERNAL","isFork":false,"parent":null,"nameWithOwner":"o/inner"}' ;;
*" github.com/o/fork") echo '{"visibility":"PRIVATE","isFork":true,"parent":{"name":"up"},"nameWithOwner":"o/fork"}' ;;
*) echo 'Could not resolve to a Repository' >&2; exit 1 ;;
esac
`

func check(t *testing.T, result Result, want Level, evidence string) {
	t.Helper()
	text, _ := sdk.Marshal(result)
	if result.Publicity != want || !strings.Contains(string(text), evidence) {
		t.Errorf("want %s with %s, got %s", want, evidence, text)
	}
}

func TestGitHub(t *testing.T) {
	home, dir, s := sdktest.ScratchHome(t), sdktest.TempDir(t), &sdk.Session{}
	sdktest.WriteFiles(t, home, map[string]string{"gh": fakeGH})
	t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))

	check(t, GitHub(t.Context(), s, dir), NotGit, `"detail":{}`)
	sdktest.InitRepo(t, dir, nil)
	check(t, GitHub(t.Context(), s, dir), Local, `"remotes":0`)
	sdktest.Git(t, dir, "remote", "add", "upstream", "/elsewhere")
	check(t, GitHub(t.Context(), s, dir), Ambiguous, `"remote_names":["upstream"]`)
	for _, c := range []struct {
		origin   string
		want     Level
		evidence string
	}{
		{"https://token@github.com/o/public.git", Public, `"origin_url":"https://***@github.com/o/public.git",` +
			`"visibility":"PUBLIC","is_fork":false,"parent":null,"name_with_owner":"o/public"`},
		{"git@github-work:o/public.git", Public, ""},
		{"ssh://git@ghe.example.invalid:22/o/inner", Internal, ""},
		{"git@github.com:o/fork", Forked, `"underlying_visibility":"PRIVATE"`},
		{"https://github.com/o/missing", Ambiguous, "Could not resolve"},
		{"https://github.logged-out.invalid/o/r", Unknown, "gh auth login"},
		{"https://github.offline.invalid/o/r", Unknown, "cannot reach github.offline.invalid"},
		{"https://example.invalid/github/r", Ambiguous, "not on GitHub"},
		{"/srv/github/r", Ambiguous, "not on GitHub"},
	} {
		sdktest.Git(t, dir, "config", "remote.origin.url", c.origin)
		check(t, GitHub(t.Context(), s, dir), c.want, c.evidence)
	}
}

func TestCrates(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(
			cmp.Or(map[string]int{"/known": http.StatusOK, "/down": http.StatusBadGateway}[r.URL.Path], http.StatusNotFound),
		)
	}))
	defer registry.Close()
	dir := sdktest.TempDir(t)
	check(t, Crates(t.Context(), dir, registry.URL+"/"), Local, "")
	for _, c := range []struct {
		manifest string
		want     Level
		evidence string
	}{
		{"[package]\nname = 'known'", Public, `{"section":"package","name":"known",` +
			`"publish":null,"crates_io_registered":true}`},
		{"\uFEFF[ package ]\r\nname = 'known'\r\npublish = [ 'crates-io' ]\r\n", Public, `"crates_io_registered":true`},
		{"[package]\nname = 'down'\npublish = true", Public, `"crates_io_registered":null`},
		{"[package]\nname = 'new'", Ambiguous, `"crates_io_registered":false`},
		{"[package]\npublish = []", Private, ""},
		{"[package]\npublish = ['corp']", Internal, ""},
		{"[package]\npublish = 'yes'", Ambiguous, ""},
		{"[package]\npublish = nan", Ambiguous, `"platform"`},
		{"[workspace.package]\npublish = false\n" +
			"[package]\nname = 'known'\npublish.workspace = true", Private, `"section":"workspace.package"`},
		{"[workspace.package]\nversion = '1'\n[package]\nname = 'known'\npublish = false", Private, `"section":"package"`},
		{"[workspace]", Unknown, "neither"},
		{"[package", Unknown, "line 1"},
	} {
		sdktest.WriteFiles(t, dir, map[string]string{Manifest: c.manifest})
		check(t, Crates(t.Context(), dir, registry.URL+"/"), c.want, c.evidence)
	}
}
