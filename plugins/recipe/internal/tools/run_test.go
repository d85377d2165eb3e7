package tools

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestNothingButTheRecipeRuns(t *testing.T) { onEachJust(t, nothingButTheRecipeRuns) }

func nothingButTheRecipeRuns(t *testing.T) {
	h := project(t, files{
		"justfile": "set shell := ['bash', '-c']\nset dotenv-load\nv := 'own'\nother:\n  touch ran\n" +
			allow + "none:\n  @echo {{v}} $FROM_FILE\n" +
			allow + "one $x:\n  @echo \"{{v}}:$x\"\n" +
			allow + "nested:\n  @just none\n[confirm]\n" +
			allow + "ask:\n  touch ran\n",
		".env":    "BASH_ENV=./hook.sh\nFROM_FILE=loaded\n",
		"hook.sh": "touch ran\n",
	})
	for _, name := range []string{"JUST_DRY_RUN", "JUST_YES", "JUST_QUIET"} {
		t.Setenv(name, "true")
	}
	h.Fail("recipe_run", args{"recipe": "none", "args": []string{"other"}}, sdk.CodeInvalidArgument)
	h.Fail("recipe_run", args{"recipe": "one", "args": []string{"x", "other"}}, sdk.CodeInvalidArgument)
	h.Fail("recipe_run", args{"recipe": "one"}, sdk.CodeInvalidArgument)
	for _, value := range []string{"other", "v=mine", "--evaluate", "--", ""} {
		sdktest.Equal(t, stdout(t, h, "one", value), "own:"+value+"\n")
	}
	sdktest.Equal(t, *sdktest.Get[report](h, "recipe_run", args{"recipe": "ask"}).ExitCode, 1)
	sdktest.Contains(t, h.OK("recipe_run", args{"recipe": "none"}).Text, `"stdout":"own\n"`, "dotenv = true")
	sdktest.Equal(t, stdout(t, h, "nested"), "own\n")
	sdktest.Equal(t, exists(h.Root(), "ran"), false)

	h.SetConfig("recipes.dotenv = true")
	sdktest.Equal(t, stdout(t, h, "none"), "own loaded\n")
}

// A pasteCase is a recipe that prints its parameter, and the special characters that pass.
type pasteCase struct{ recipe, takes string }

var pastes = []pasteCase{
	{"p:\n  @printf %s {{p}}", ""},
	{"p:\n  @printf %s \"{{p}}\"", " ';|*\n("},
	{"p:\n  @printf %s '{{p}}'", " \"$`\\;|*\n("},
	{"p:\n  @printf %s {{quote(p)}}", anything},
	{"*p:\n  -@printf \\\n    %s {{ if p == 'x' { quote('x') } else { quote(p) } }}", anything},
	{"$p:\n  @printf %s \"$p\"", anything},
	{"p:\n  #!/usr/bin/env bash\n  v={{quote(p)}}\n  printf %s \"$v\"", anything},
	{"p:\n  @v=\"$(printf %s. {{quote(p)}})\"; printf %s \"${v%.}\"", anything},
	{"p: (quoted p)", anything},
	{"p: (bare quote(p))", anything},
	{"p: (bare p)", ""},
	{"p: && (m::far '' + p)", ""},
	{"p q=p:\n  @printf %s {{q}}", ""},
	{"p:\n  @printf %s \"{{quote(p)}}\" | tr -d \\'", ""},
	{"p:\n  @printf %s '{{quote(p)}}'", ""},
	{"p:\n  @printf %s {{q + quote(p) + q}}", ""},
	{"p:\n  @printf %s {{trim(quote(p))}}", ""},
	{"p:\n  @printf %s {{f'{{p}}'}}", ""},
	{"p:\n  @printf %s `printf %s {{quote(p)}}`", ""},
	{"p:\n  @eval printf %s {{quote(p)}}", ""},
	{"p:\n  @sh -ec \"printf %s {{p}}\"", ""},
	{"p:\n  @printf %s {{quote(shell('printf %s ' + p))}}", ""},
	{"p:\n  @printf %s {{quote(p)}} # {{quote(p)}}", ""},
	{"p:\n  #!/bin/sh\n  tr -d \"'\\n\" <<END\n  {{quote(p)}}\n  END", ""},
	{"p:\n  #!/usr/bin/env -S awk -f\n  BEGIN { printf \"%s\", \"{{p}}\" }", ""},
}

const anything = " '\"$`\\;|*\n("

func TestAValueArrivesIntactOrIsRefused(t *testing.T) { onEachJust(t, valueArrivesIntactOrIsRefused) }

func valueArrivesIntactOrIsRefused(t *testing.T) {
	// These came after the oldest version that is tested.
	pastes := slices.DeleteFunc(slices.Clone(pastes), func(p pasteCase) bool {
		return strings.Contains(p.recipe, "q=p") && !justAtLeast(t, "1.40") ||
			strings.Contains(p.recipe, "m::") && !justAtLeast(t, "1.42") ||
			strings.Contains(p.recipe, "{{f'") && !justAtLeast(t, "1.44")
	})
	var justfile strings.Builder
	justfile.WriteString("mod m\nq := \"'\"\nbare v:\n  @printf %s {{v}}\nquoted v:\n  @printf %s {{quote(v)}}\n")
	for i, p := range pastes {
		fmt.Fprintf(&justfile, "%sr%d %s\n", allow, i, p.recipe)
	}
	h := project(t, files{"justfile": justfile.String(), "m.just": "far v:\n  @printf %s {{v}}\n"})
	random := rand.New(rand.NewPCG(4, 4))
	for i, p := range pastes {
		name, passing := fmt.Sprint("r", i), []byte(p.takes)
		for _, c := range anything {
			if !strings.ContainsRune(p.takes, c) {
				reply := h.Call("recipe_run", args{"recipe": name, "args": []string{"a" + string(c) + "b"}})
				if reply.Code != contract.CodeUnsafe || !strings.Contains(reply.Text, "{{quote(p)}}") {
					t.Errorf("%q with %q gave %s", p.recipe, c, reply.Text)
				}
			}
		}
		for range 3 {
			random.Shuffle(len(passing), func(i, j int) { passing[i], passing[j] = passing[j], passing[i] })
			if value := "-é/HEAD~1" + string(passing); stdout(t, h, name, value) != value {
				t.Errorf("%q changed %q", p.recipe, value)
			}
		}
	}
}

func TestOptions(t *testing.T) {
	h := project(t, files{"justfile": plugin + "[arg('out', long, short='o')]\n[arg('fast', short='f', value='yes')]\n" +
		"[positional-arguments]\nbuild out='dist' fast='no' *rest:\n  @printf '<%s>' \"$@\"\n"})
	sdktest.Equal(t, stdout(t, h, "build"), "<dist><no>")
	sdktest.Equal(t, stdout(t, h, "build", "a b", "-o", "-x", "-f", "--", "--out=y"), "<-x><yes><a b><--out=y>")
	sdktest.Contains(t,
		h.Fail("recipe_run", args{"recipe": "build", "args": []string{"-z", "-f=1", "--out"}}, sdk.CodeInvalidArgument).Text,
		"unknown option -z", "is a flag", "needs a value")
	sdktest.Equal(t, *sdktest.Get[report](h, "build", args{"fast": true, "rest": []string{"-o", "z"}}).Stdout,
		"<dist><yes><-o><z>")
	sdktest.Equal(t, *sdktest.Get[report](h, "build", args{"fast": false, "out": ""}).Stdout, "<><no>")
}

func TestAnOmittedParameterKeepsItsDefault(t *testing.T) {
	h := project(t, files{"justfile": "v := 'var'\n" + plugin +
		"r a='x y' b=v c=`echo computed` d='end':\n  @echo {{a}} {{b}} {{c}} {{d}}\n"})
	sdktest.Equal(t, *sdktest.Get[report](h, "r", nil).Stdout, "x y var computed end\n")
	sdktest.Equal(t, *sdktest.Get[report](h, "r", args{"c": 3}).Stdout, "x y var 3 end\n")
	sdktest.Contains(t, h.Fail("r", args{"d": "z"}, sdk.CodeInvalidArgument).Text, "c must be given with d")
}

func TestContracts(t *testing.T) {
	h := project(t, files{"justfile": plugin + `[arg('id', pattern='\d+', help='Ticket')]
[metadata('content', 'body', 'required', 'description=What to say')]
[metadata('content', 'level', 'enum=low, high')]
[metadata('content', 'count', 'type=integer')]
[metadata('content', 'tag', 'pattern=v[0-9]')]
[metadata('owner', 'someone')]
note id who='me':
  @touch ran; printf %s "{{id}}|$TASK_MCP_CONTENT_BODY|${TASK_MCP_CONTENT_COUNT-}|${TASK_MCP_CONTENT_TAG-}|"{{who}}
` + allow + "free:\n  @echo {{env('TASK_MCP_CONTENT_K', '')}}\n"})
	t.Setenv("TASK_MCP_CONTENT_TAG", "inherited")
	sdktest.Contains(t, h.OK("recipe_list", nil).Text,
		`{"name":"id","required":true,"pattern":"\\d+","description":"Ticket"}`,
		`{"name":"level","type":"string","required":false,"enum":["low","high"]}`)
	_, schema := schemaOf(t, h, "note")
	sdktest.Contains(t, schema, `"pattern":"^(?:\\d+)$"`, `"default":"me"`, `"count":{"type":"integer"}`,
		`"required":["body"]`, `"required":["id","content"]`)

	bad := args{"level": "mid", "count": "many", "tag": "v12", "bdy": "x"}
	for _, reply := range []sdktest.Reply{
		h.Fail("recipe_run", args{"recipe": "note", "args": []string{"1x", "a;b"}, "content": bad}, sdk.CodeInvalidArgument),
		h.Fail("note", args{"id": "1x", "who": "a;b", "content": bad}, sdk.CodeInvalidArgument),
	} {
		sdktest.Contains(t, reply.Details, "id must match", "who holds ';'", "content.body is required",
			"content.level must be one of", "content.count must be a whole number", "content.tag must match",
			"did you mean body")
	}
	sdktest.Contains(t, h.Fail("note", args{"idd": 1}, sdk.CodeInvalidArgument).Text, "idd is not known",
		"id is required", "content.body is required")
	sdktest.Equal(t, exists(h.Root(), "ran"), false)

	good := args{"BODY": "a\n$(b) 'c'", "count": 3}
	sdktest.Equal(t, *sdktest.Get[report](h, "note", args{"id": 7, "content": good}).Stdout, "7|a\n$(b) 'c'|3||me")
	sdktest.Equal(t, *sdktest.Get[report](h, "recipe_run", args{"recipe": "note", "args": "7", "content": good}).Stdout,
		"7|a\n$(b) 'c'|3||me")

	free := func(content args, code string) {
		h.Fail("recipe_run", args{"recipe": "free", "content": content}, code)
	}
	free(args{"1x": ""}, sdk.CodeInvalidArgument)
	free(args{"a": "", "A": ""}, sdk.CodeInvalidArgument)
	free(args{"a": "\x00"}, sdk.CodeInvalidArgument)
	free(args{"a": strings.Repeat("x", 1<<20)}, sdk.CodeTooLarge)
	free(args{"k": "$(id)"}, contract.CodeUnsafe)
}
