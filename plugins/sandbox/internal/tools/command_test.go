package tools

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestStrictModeRunsOnlyAllowedNames(t *testing.T) {
	h := newHost(t, fileSet{"echo": "#!/bin/sh\n", "bin/tool": "#!/bin/sh\necho tool"})
	h.Fail("run_command", args{"command": "echo"}, run.CodeNotAllowed)
	h.Wire.Settings.AllowedCommands = []string{"echo", "tool", "absent-program"}
	for _, command := range []string{"./echo", h.Root() + "/echo", "/bin/echo", "echo hi", "sh"} {
		h.Fail("run_command", args{"command": command}, run.CodeNotAllowed)
	}
	h.Fail("run_command", args{"command": "absent-program"}, sdk.CodeProgramNotFound)
	sdktest.Contains(t, h.OK("run_command", args{"command": "echo", "args": []string{"$HOME; *"}}).Text,
		`{"exit_code":0,"signal":null,"stdout":"$HOME; *\n","stderr":"","timed_out":false,"truncated":false,"duration_ms":`)

	t.Setenv("PATH", h.Root()+"/bin:"+os.Getenv("PATH"))
	h.Fail("run_command", args{"command": "tool"}, run.CodeNotAllowed)
	h.SetConfig("[files]\nprotect = ['/bin']")
	h.OK("run_command", args{"command": "tool"})
}

func TestRunCommand(t *testing.T) {
	h := newHost(t, nil)
	h.SetMode(sdk.Yolo)
	t.Setenv("API_TOKEN", "secret")
	t.Setenv("LOCALMCP_MAX_OUTPUT", "1000")
	sh := func(script string) args { return args{"command": "sh", "args": []string{"-c", script}} }

	got := sdktest.Get[run.Result](h, "run_command", sh(`echo "$API_TOKEN$HOME" >&2; yes | head -c 5000000; exit 3`))
	if *got.ExitCode != 3 || got.Stderr != os.Getenv("HOME")+"\n" || !got.Truncated || len(got.Stdout) > 1200 {
		t.Errorf("got %+v", got)
	}
	slow := sh("sleep 60 & wait")
	slow["timeout_ms"] = 50
	got = sdktest.Get[run.Result](h, "run_command", slow)
	if !got.TimedOut || got.ExitCode != nil {
		t.Errorf("got %+v", got)
	}

	ctx, cancel := context.WithCancel(t.Context())
	replies := make(chan sdktest.Reply)
	go func() { replies <- h.CallContext(ctx, "run_command", sh("echo so far; touch ready; sleep 60")) }()
	sdktest.Eventually(t, "the program", func() bool { _, err := os.Stat(h.Root() + "/ready"); return err == nil })
	cancel()
	reply := <-replies
	equal(t, reply.Code, sdk.CodeCancelled)
	sdktest.Contains(t, reply.Details, `so far\n`)
}

func TestPython(t *testing.T) {
	sdktest.Need(t, "python3")
	h := newHost(t, fileSet{"-x.py": "import os\nprint(os.path.basename(__file__))"})
	h.SetMode(sdk.Yolo)
	got := sdktest.Get[pythonResult](h, "sandbox_python",
		args{"script": "import asyncio, subprocess\n1/0\n#" + strings.Repeat("x", 200_000)})
	sdktest.Contains(t, got.Stderr, "line 2", "ZeroDivisionError")
	equal(t, got.ExitCode, 1)
	equal(t, sdktest.Get[pythonResult](h, "sandbox_python_file", args{"path": "-x.py"}).Stdout, "-x.py\n")
	sdktest.Contains(t, h.Fail("sandbox_python_file", args{"path": "none.py"}, sdk.CodeNotFound).Text,
		"python file not found: none.py")
	sdktest.Contains(t, h.OK("sandbox_python", args{"script": "import time; time.sleep(60)", "timeout_secs": 1}).Text,
		`timed out after 1s","exit_code":-1,"timed_out":true`)
}

func TestFunctions(t *testing.T) {
	sdktest.Need(t, "node")
	h := newHost(t, nil)
	h.SetMode(sdk.Yolo)
	equal(t, h.OK("list_funcs", nil).Text, `{"functions":[]}`)
	define := func(body string) {
		sdktest.WriteFiles(t, h.Root(), fileSet{
			"functions/broken.js": "}",
			"functions/greet.js": "export default {name: 'greet', description: 'Greets', inputSchema: {type: 'object'}, " +
				"async run(args, context) {" + body + "}}",
		})
	}
	define("console.log('noise'); setInterval(() => {}, 1000); return [args.who, context.root]")
	sdktest.Contains(t, h.OK("list_funcs", nil).Text,
		`{"name":"greet","description":"Greets","inputSchema":{"type":"object"},"file":"functions/greet.js"}`,
		`"functions/broken.js","error":"SyntaxError`)
	equal(t, h.OK("execute_func", args{"name": "greet", "args": args{"who": "you"}}).Text,
		`{"name":"greet","result":["you","`+h.Root()+`"],"logs":"noise\n"}`)
	h.Fail("execute_func", args{"name": "absent"}, sdk.CodeNotFound)
	for body, code := range map[string]string{
		"throw new Error('no')":  codeFunctionFailed,
		"process.exit(2)":        codeFunctionFailed,
		"return 'x'.repeat(1e6)": sdk.CodeTooLarge,
	} {
		define(body)
		h.Fail("execute_func", args{"name": "greet"}, code)
	}
}
