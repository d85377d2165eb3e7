package tools

import (
	"bytes"
	"context"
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

type funcArgs struct {
	Name string          `json:"name" min:"1"`
	Args json.RawMessage `json:"args,omitempty"`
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
}

type funcResult struct {
	Name   string          `json:"name"`
	Result json.RawMessage `json:"result"`
	Logs   string          `json:"logs,omitempty"`
}

// A funcRequest and a funcReply are what funcs.mjs reads and writes.
type funcRequest struct {
	Modules []funcModule `json:"modules"`
	Root    string       `json:"root"`
	funcArgs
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
	return sdk.Tool{
		Name:        "list_funcs",
		Description: "List the JavaScript functions in functions/*.js, each a default export {name, description, inputSchema, run(args, context)}.",
		Effect:      sdk.Exec,
		Offered:     mayRunCode,
		OwnTimeout:  true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, _ struct{}) (funcList, error) {
			reply, err := runNode(ctx, s, funcArgs{})
			return reply.funcList, err
		}),
	}
}

func executeFunc() sdk.Tool {
	return sdk.Tool{
		Name:        "execute_func",
		Description: "Run a function from list_funcs.",
		Effect:      sdk.Exec,
		Offered:     mayRunCode,
		OwnTimeout:  true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in funcArgs) (out funcResult, _ error) {
			switch reply, err := runNode(ctx, s, in); {
			case err != nil:
				return out, err
			case !reply.Ran:
				return out, sdk.Errorf(sdk.CodeNotFound, "no file in functions/ defines %q; the details list those that load", clip.Line(in.Name, 200)).
					WithDetails(reply.funcList)
			case reply.Thrown != "":
				return out, sdk.Errorf(codeFunctionFailed, "%s threw: %s", in.Name, reply.Thrown).
					WithDetails(funcResult{Name: in.Name, Logs: reply.logs})
			default:
				return funcResult{in.Name, reply.Result, reply.logs}, nil
			}
		}),
	}
}

// runNode loads the functions in a new process, so an edit always takes effect.
func runNode(ctx context.Context, s *sdk.Session, call funcArgs) (reply funcReply, err error) {
	modules, err := findModules(ctx, s)
	if err != nil || len(modules) == 0 {
		return reply, err
	}
	request, err := json.Marshal(funcRequest{modules, s.Root, call})
	if err != nil {
		return reply, err
	}
	ran, err := run.Job{
		Argv:  []string{"node", "--no-warnings", "--input-type=module", "--eval", funcsRunner},
		Stdin: bytes.NewReader(request),
	}.Run(
		ctx,
		s,
	)
	if err != nil {
		return reply, err
	}
	if i := strings.LastIndexByte(ran.Stdout, 0); i >= 0 && json.Unmarshal([]byte(ran.Stdout[i+1:]), &reply) == nil {
		reply.logs = ran.Stdout[:i] + ran.Stderr
		return reply, nil
	}
	switch {
	case ran.TimedOut:
		return reply, sdk.Errorf(sdk.CodeTimeout, "the function did not finish within LOCALMCP_TIMEOUT_MS").WithDetails(ran)
	case ran.Truncated:
		return reply, sdk.Errorf(
			sdk.CodeTooLarge,
			"the function's result is larger than LOCALMCP_MAX_OUTPUT; have it return less",
		)
	}
	return reply, sdk.Errorf(codeFunctionFailed, "node exited without a result; the details hold what it printed").
		WithDetails(ran)
}

func findModules(ctx context.Context, s *sdk.Session) (modules []funcModule, err error) {
	listed, err := listFolder(ctx, s, listArgs{Path: "functions"})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range listed.Entries {
		file := "functions/" + entry.Name
		if p, err := readable(
			ctx,
			s,
			file,
		); err == nil &&
			(strings.HasSuffix(file, ".js") || strings.HasSuffix(file, ".mjs")) {
			modules = append(modules, funcModule{file, p.Abs()})
		}
	}
	return modules, err
}
