package home

import (
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// settings has files as people write them, and what confined code gets of each.
var settings = []struct{ text, want string }{
	{
		"registry=https://r.test/\r\n//r.test/:_authToken=hush\r\n; was hush\r\n_auth = hush\r\nfund=false",
		"registry=https://r.test/\r\nfund=false",
	},
	{
		"registry=https://me:hush@r.test/\ncache=/home/me/.npm\nhttps-proxy=http://p.test\n",
		"registry=https://r.test/\n",
	},
	{
		"registry \"https://r.test\"\n\"//r.test/:_authToken\" hush\n",
		"registry \"https://r.test\"\n",
	},
	{
		"npmScopes:\n  own:\n    npmAuthToken: >-\n      hush\n    npmAlwaysAuth: true\nx: 1\n",
		"npmScopes:\n  own:\nx: 1\n",
	},
	{
		"[registry]\ntoken = '''\nhush\n'''\n[env]\nOWN = 'hush'\n[build]\njobs = 2\n",
		"[registry]\n[build]\njobs = 2\n",
	},
	{
		"signing.password=one\\\n  hush\norg.gradle.parallel=true\n",
		"org.gradle.parallel=true\n",
	},
	{
		"[global]\nextra-index-url =\n  https://me:hush@r.test/simple\n",
		"[global]\nextra-index-url =\n  https://r.test/simple\n",
	},
	{
		"GOPROXY=https://r.test,direct\nGOMODCACHE=/mods\n",
		"GOPROXY=https://r.test,direct\n",
	},
}

func TestSettingsLoseTheirCredentials(t *testing.T) {
	for _, file := range settings {
		sdktest.Equal(t, filterLines(file.text), file.want)
	}
	const mirror = "<mirrors><mirror><url>https://r.test</url></mirror></mirrors>"
	sdktest.Equal(t, filterMaven("<settings><!-- hush --><servers><server><id>a</id></server></servers>"+
		strings.Replace(
			mirror,
			"//",
			"//me:hush@",
			1,
		)+"<properties><gpg.passphrase>hush</gpg.passphrase></properties></settings>"),
		"<settings>"+mirror+"<properties></properties></settings>")
}

func TestGitsSettingsLoseTheirCredentials(t *testing.T) {
	for _, withheld := range []gitSetting{
		{key: "http.https://r.test/.extraheader", value: "X-Own: hush"}, {key: "github.token", value: "hush"},
		{key: "url.https://me:hush4711@r.test/.insteadof", value: "r:"}, {key: "credential.helper", value: "store"},
	} {
		sdktest.Equal(t, withheld.text(), "")
	}
	sdktest.Equal(
		t,
		gitSetting{key: "alias.say", value: `!echo "a\b"`}.text(),
		"[alias]\n\tsay = \"!echo \\\"a\\\\b\\\"\"\n",
	)
}

// Whatever stands before it, npm's token does not get through.
func FuzzFilterLines(f *testing.F) {
	for _, file := range settings {
		f.Add(file.text)
	}
	f.Fuzz(func(t *testing.T, before string) {
		const token = "Zq81kTok3nVa1ue7"
		got := filterLines(before + "\n//r.test/:_authToken=" + token + "\n")
		if strings.Count(got, token) > strings.Count(before, token) {
			t.Errorf("the token is in %q", got)
		}
	})
}
