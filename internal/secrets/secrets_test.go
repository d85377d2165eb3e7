package secrets

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

// The samples are joined here, so that scanners do not take this file for a leak.
const (
	stripeKey  = "sk_live" + "_4eC39HqLyjWDarjtT1zdp7dc"
	githubKey  = "ghp" + "_16C7e42F292c6912E7710c838347Ae178B4a"
	keyLine    = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
	privateKey = "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\n-----END PRIVATE KEY-----\n"
)

func TestRedactHidesOnlyTheSecret(t *testing.T) {
	for given, want := range map[string]string{
		"DB_PASS=hunter2 npm test":                             "DB_PASS=*** npm test",
		`export PGPASSWORD="two words"; psql`:                  `export PGPASSWORD="***"; psql`,
		"curl -u me:hunter2 https://example.com/a":             "curl -u me:*** https://example.com/a",
		"curl -s \\\n  --user 'me:a b' x":                      "curl -s \\\n  --user 'me:***' x",
		"curl -sume:pw x":                                      "curl -sume:*** x",
		"stripe listen " + stripeKey + " -v":                   "stripe listen *** -v",
		`curl -H "Authorization: Bearer abc.def-123" x`:        `curl -H "Authorization: Bearer ***" x`,
		`curl -H 'X-Api-Key: abc' 'x?access_token=abc&page=2'`: `curl -H 'X-Api-Key: ***' 'x?access_token=***&page=2'`,
		`curl -d '{"user":"me","password":"pw"}'`:              `curl -d '{"user":"me","password":"***"}'`,
		`curl -d "{\"password\":\"pw\"}"`:                      `curl -d "{\"password\":\"***\"}"`,
		"psql postgres://me:p@ss@db/app":                       "psql postgres://me:***@db/app",
		"git clone https://" + githubKey + "@github.com/a/b":   "git clone https://***@github.com/a/b",
		"mysql -u root -phunter2 app":                          "mysql -u root -p*** app",
		"tool --verbose --api-key abc --out x":                 "tool --verbose --api-key *** --out x",
		"echo pw | docker login --password-stdin":              "echo *** | docker login --password-stdin",
		"aws configure set aws_secret_access_key abc":          "aws configure set aws_secret_access_key ***",
		"echo '" + privateKey + "'": "echo '-----BEGIN PRIVATE KEY-----***" +
			"-----END PRIVATE KEY-----\n'",
	} {
		if got := Redact(given); got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
	for _, harmless := range []string{
		"go test ./internal/auth -run TestToken", "docker run -u 1000:1000 -p 80:80 img", "mkdir -p a/b",
		"TOKEN=$GH_TOKEN make", "TOKEN_FILE=/run/token PWD=/x make", "git commit --author=me", "cargo test auth::login",
		"npm_config_registry_for_this_scope=x", "pip install sk-learn-extra-tools-for-all", "ssh://git@github.com/a/b",
	} {
		if got := Redact(harmless); got != harmless {
			t.Errorf("%s became %s", harmless, got)
		}
	}
}

func TestInFile(t *testing.T) {
	quotedKey, _ := json.Marshal(privateKey)
	for _, c := range []struct{ name, content, want string }{
		{"deploy", privateKey, "a private key, at line 1"},
		{"gcp.json", "{\n\"k\": " + string(quotedKey), "a private key, at line 2"},
		{"pay.js", "\n\nconst k = '" + stripeKey + "'", "a Stripe key, at line 3"},
		{"state", `{"terraform_version": "1", "lineage": "x"}`, "Terraform's state"},
		{"db.yml", "db:\r\n  password: s3cr3tpw\r\n", "the value of password, at line 2"},
		{"pem.go", `const head = "-----BEGIN PRIVATE KEY-----" + body`, ""},
		{"login.go", "password = base64Decode", ""},
		{"compose.yml", "url: postgres://postgres:postgres@db\npassword: ${DB_PASS}", ""},
		{"package-lock.json", `"js-token": "^4.0.0-rc1", "auth": "1.2.3-beta"`, ""},
	} {
		if got := InFile(c.name, c.content); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWithoutCredentials(t *testing.T) {
	const kept = "[user]\n\tsigningkey = ABCD1234\n[branch \"auth\"]\n\tmerge = refs/heads/auth\n[remote \"origin\"]\n"
	got := WithoutCredentials(kept+"\turl = https://me:pw@example.com/a.git\n\tpushurl = ssh://git@example.com/a\n"+
		"[http]\n\textraheader = AUTHORIZATION: basic eC1hY2Nlc3M=\n[url \"https://"+githubKey+"@github.com/\"]\n", true)
	want := kept + "\turl = https://example.com/a.git\n\tpushurl = ssh://git@example.com/a\n" +
		"[http]\n[url \"https://github.com/\"]\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func masksFor(env string) *Masks {
	var needles []needle
	for _, v := range parseEnv(env) {
		needles = append(needles, v.needles()...)
	}
	return (*Masks)(nil).with(needles)
}

func TestMasksHideSecretValuesAndNoOthers(t *testing.T) {
	const env = "\ufeffPORT=3000\r\nexport API_KEY = 'a&b\"c<d>123' # live\r\nDB_PASS=postgres\nNODE_ENV=development\n" +
		"URL=postgres://app:s3cr3t%21pw@db/app\n# OLD_TOKEN=retired-0001\nPAY=" + stripeKey + "\nPEM_KEY=\"" + privateKey +
		"\"\nKEY_FILE=./id.pem\n"
	m := masksFor(env)
	const want = "\ufeffPORT=3000\r\nexport API_KEY = '[masked:API_KEY]' # live\r\nDB_PASS=[masked:DB_PASS]\n" +
		"NODE_ENV=development\nURL=postgres://app:[masked:URL]@db/app\n# OLD_TOKEN=[masked:OLD_TOKEN]\nPAY=[masked:PAY]\n" +
		"PEM_KEY=\"-----BEGIN PRIVATE KEY-----\n[masked:PEM_KEY]\n-----END PRIVATE KEY-----\n\"\nKEY_FILE=./id.pem\n"
	if got := m.Text(env); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := m.Text("postgres refused s3cr3t!pw"); got != "postgres refused [masked:URL]" {
		t.Errorf("got %s", got)
	}
	encoded, _ := json.Marshal([]string{env})
	var decoded []string
	if err := json.Unmarshal(m.JSON(encoded), &decoded); err != nil || decoded[0] != want {
		t.Errorf("as JSON: %v, %q", err, decoded)
	}
	const write = pluginv1.Effect_EFFECT_WRITE
	if m.Admit(write, []byte(`"X=[masked:PAY]"`)) == nil || m.Admit(write, []byte(`"[masked:OTHER]"`)) != nil {
		t.Error("exactly the masks in use should be refused")
	}
}

func TestAStreamIsMaskedHoweverItIsCut(t *testing.T) {
	m := masksFor("A_TOKEN=abc123abc\nB_TOKEN=abc123abc456def\nC_TOKEN=def789ghi\n")
	const text = "abc abc123abc, abc123abc456def ab def789ghi abc123"
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var stream Stream
		var got string
		for rest := text; rest != ""; {
			n := min(len(rest), 1+random.IntN(12))
			got, rest = got+string(stream.Next(m, []byte(rest[:n]))), rest[n:]
		}
		got += string(stream.Flush(m))
		for _, start := range []string{"abc", "ab", "a", "def", "de", "d"} {
			got = strings.ReplaceAll(got, start+maskStart, maskStart)
		}
		if got != m.Text(text) {
			t.Fatalf("got %s", got)
		}
	}
	if got := new(Stream).Next(m, []byte("type a")); string(got) != "type a" {
		t.Errorf("a prompt was held back: %q", got)
	}
}

func TestOfFollowsAProjectsFiles(t *testing.T) {
	root := t.TempDir()
	sdktest.InitRepo(t, root, map[string]string{
		".gitignore": ".env\n", ".env.example": "JWT_SECRET=default-123\n", ".env.test": "TOKEN=committed-123\n",
	})
	sdktest.WriteFiles(t, root, map[string]string{
		".env": "JWT_SECRET=default-123\nTOKEN=first-123\n", "apps/web/.env.local": "TOKEN=nested-123\n",
	})
	const text = "default-123 committed-123 first-123 nested-123 other-123 deep-1234"
	check := func(hint, want string) {
		t.Helper()
		if got := strings.ReplaceAll(Of(root, []byte(hint)).Text(text), "[masked:TOKEN]", "*"); got != want {
			t.Errorf("got %s", got)
		}
	}
	check("", "default-123 committed-123 * * other-123 deep-1234")
	sdktest.WriteFiles(t, root, map[string]string{
		".env": "JWT_SECRET=default-123\nTOKEN=other-123\n", "a/b/c/d/e/f/.env": "TOKEN=deep-1234",
	})
	check(`{"path":"a/b/c/d/e/f/.env"}`, "default-123 committed-123 * * * *")
}

func FuzzSecrets(f *testing.F) {
	f.Add("A_KEY=\"a\\\"b 123456\"\n#B_PASS='x\nU=a://b:c@d?token=e", `curl -u a:b "x://y:z@`)
	f.Fuzz(func(t *testing.T, env, text string) {
		Redact(text)
		InFile("a.json", text)
		WithoutCredentials(text, true)
		m := masksFor(env)
		var stream Stream
		stream.Next(m, []byte(text))
		stream.Next(m, []byte(env))
		stream.Flush(m)
		if encoded, _ := json.Marshal(env + text); !json.Valid(m.JSON(encoded)) {
			t.Errorf("masking broke %s", encoded)
		}
	})
}
