package tools

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const codeFunctionFailed = "function_failed"

//go:embed funcs.mjs
var funcsRunner string

type funcCall struct {
	Name string          `json:"name" min:"1" desc:"The name of the function, as list_funcs gives it"`
	Args json.RawMessage `json:"args,omitempty" desc:"The function's arguments, as its inputSchema describes them"`
}

type funcArgs struct {
	funcCall
	inDir
}

type funcList struct {
	Functions []struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"inputSchema,omitempty"`
		File        string          `json:"file"`
	} `json:"functions"`
	// Errors are the files that could not be loaded.
	Errors []struct {
		File  string `json:"file"`
		Error string `json:"error"`
	} `json:"errors,omitempty"`
	sdk.Changes
}

type funcResult struct {
	Name   string          `json:"name"`
	Result json.RawMessage `json:"result"`
	Logs   string          `json:"logs,omitempty"`
	sdk.Changes
}

// A funcRequest and a funcReply are what funcs.mjs reads and writes.
type funcRequest struct {
	Modules []funcModule `json:"modules"`
	Root    string       `json:"root"`
	funcCall
}

type funcModule struct {
	File string `json:"file"`
	Path string `json:"path"`
}

type funcReply struct {
	funcList
	Ran    bool            `json:"ran"`
	Result json.RawMessage `json:"result"`
	Thrown string          `json:"thrown"`
	logs   string
}

func listFuncs() sdk.Tool {
	const name = "list_funcs"
	return sdk.Tool{
		Name: name,
		Description: "List the JavaScript functions in functions/*.js, " +
			"each a default export {name, description, inputSchema, run(args, context)}.",
		Effect:         sdk.Exec,
		Offered:        mayRunCode,
		Listed:         sdk.NotInCodeProfile,
		OwnTimeout:     true,
		RecordsOwnRuns: true,
		Handler: handle(func(c call, _ inDir) (funcList, error) {
			reply, err := c.runNode(funcCall{})
			return reply.funcList, err
		}),
	}
}

func executeFunc() sdk.Tool {
	const name = "execute_func"
	return sdk.Tool{
		Name:           name,
		Description:    "Run a function from list_funcs.",
		Effect:         sdk.Exec,
		Offered:        mayRunCode,
		Listed:         sdk.NotInCodeProfile,
		OwnTimeout:     true,
		RecordsOwnRuns: true,
		Handler: handle(func(c call, in funcArgs) (funcResult, error) {
			reply, err := c.runNode(in.funcCall)
			out := funcResult{in.Name, reply.Result, reply.logs, reply.Changes}
			switch {
			case err != nil:
				return out, err
			case !reply.Ran:
				const problem = "no file in functions/ defines %q; the details list those that load"
				return out, sdk.Errorf(sdk.CodeNotFound, problem, clip.Line(in.Name, 200)).WithDetails(reply.funcList)
			case reply.Thrown != "":
				return out, sdk.Errorf(codeFunctionFailed, "%s threw: %s", in.Name, reply.Thrown).WithDetails(out)
			}
			return out, nil
		}),
	}
}

// runNode loads the functions in a new process, so an edit always takes effect.
func (c call) runNode(wanted funcCall) (reply funcReply, err error) {
	modules, err := c.findModules()
	if err != nil || len(modules) == 0 {
		return reply, err
	}
	request, err := json.Marshal(funcRequest{modules, c.Dir, wanted})
	if err != nil {
		return reply, err
	}
	ran, err := c.run(run.Job{
		Summary: cmp.Or(wanted.Name, "functions/"),
		Name:    "node",
		Argv:    []string{"node", "--no-warnings", "--input-type=module", "--eval", funcsRunner},
		Stdin:   bytes.NewReader(request),
	})
	if err != nil {
		return reply, err
	}
	end := strings.LastIndexByte(ran.Stdout, 0)
	switch {
	case end >= 0 && json.Unmarshal([]byte(ran.Stdout[end+1:]), &reply) == nil:
		reply.logs, reply.Changes = ran.Stdout[:end]+ran.Stderr, ran.Changes
		return reply, nil
	case ran.TimedOut:
		return reply, sdk.Errorf(sdk.CodeTimeout, "the function did not finish within [sandbox] timeout_ms").WithDetails(ran)
	case ran.Truncated:
		const problem = "the function's result is larger than [sandbox] max_output; have it return less"
		return reply, sdk.Errorf(sdk.CodeTooLarge, problem).WithDetails(ran.Changes)
	}
	const problem = "node exited without a result; the details hold what it printed"
	return reply, sdk.Errorf(codeFunctionFailed, problem).WithDetails(ran)
}

func (c call) findModules() (modules []funcModule, err error) {
	listed, err := listFolder(c, listArgs{Path: "functions"})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range listed.Entries {
		file := "functions/" + entry.Name
		if !strings.HasSuffix(file, ".js") && !strings.HasSuffix(file, ".mjs") {
			continue
		}
		if p, err := c.readable(file); err == nil {
			modules = append(modules, funcModule{file, p.Abs()})
		}
	}
	return modules, err
}
