// Command probe is a plugin for the tests of the host. It does what a call
// tells it to, however unwise.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

var config = sdk.NewTable[struct {
	Extra bool `json:"extra,omitempty"`
}]("probe")

type echoArgs struct {
	Text  string   `json:"text,omitempty"`
	Count int      `json:"count" default:"1" min:"0" code:"bad_count"`
	Flag  bool     `json:"flag,omitempty"`
	List  []string `json:"list,omitempty"`
}

type echoed struct {
	echoArgs
	Size  int    `json:"size"`
	Root  string `json:"root"`
	Owner string `json:"owner"`
	Mode  string `json:"mode"`
	PID   int    `json:"pid"`
}

func echo(_ context.Context, s *sdk.Session, args echoArgs) (echoed, error) {
	args.Text = strings.Repeat(args.Text, args.Count)
	return echoed{args, len(args.Text), s.Root, s.Owner, string(s.Mode), os.Getpid()}, nil
}

type shellArgs struct {
	Script     string `json:"script"`
	Background bool   `json:"background,omitempty"`
	Confined   bool   `json:"confined,omitempty"`
}

func shell(ctx context.Context, s *sdk.Session, args shellArgs) (string, error) {
	cmd := proc.Cmd{Argv: []string{"sh", "-c", args.Script}, Unconfined: !args.Confined}
	if args.Background {
		sdk.Background(ctx, func(ctx context.Context) { _, _ = proc.Run(ctx, s, cmd) })
		return "started", nil
	}
	sdk.Progress(ctx, 0, 0, "starting")
	result, err := proc.Run(ctx, s, cmd)
	if err != nil {
		return "", err
	}
	return result.Stdout, nil
}

type faultArgs struct {
	Kind string `json:"kind" enum:"panic,exit,stdio,error"`
}

func fault(_ context.Context, _ *sdk.Session, args faultArgs) (string, error) {
	switch args.Kind {
	case "panic":
		panic("as asked")
	case "exit":
		fmt.Fprintln(os.NewFile(2, "stderr"), "last words")
		time.Sleep(20 * time.Millisecond)
		os.Exit(3)
	case "error":
		return "", sdk.Errorf("as_asked", "a <b> & c").WithDetails(args)
	}
	fmt.Println("stray output")
	input, err := io.ReadAll(os.Stdin)
	return fmt.Sprintf("read %d bytes", len(input)), err
}

// projectTools offers a tool for each word in the file probe-tools.
func projectTools(_ context.Context, s *sdk.Session) (sdk.ProjectTools, error) {
	found := sdk.ProjectTools{Files: []string{filepath.Join(s.Root, "probe-tools")}}
	names, _ := os.ReadFile(found.Files[0])
	for name := range strings.FieldsSeq(string(names)) {
		found.Tools = append(found.Tools,
			sdk.Tool{Name: name, Description: "From the project.", Effect: sdk.Read, Handler: sdk.Handle(echo)})
	}
	return found, nil
}

func main() {
	sdk.Serve(sdk.Plugin{
		Name:         "probe",
		Config:       []sdk.ConfigTable{config},
		ProjectTools: projectTools,
		Programs:     []sdk.Program{{Name: "sh"}, {Name: "absent-program", Hint: "nobody has it", Optional: true}},
		Tools: []sdk.Tool{
			{Name: "probe_echo", Description: "Return the arguments.", Effect: sdk.Read, Lean: true, Handler: sdk.Handle(echo)},
			{
				Name:        "probe_rootless",
				Description: "The same, with no session.",
				Effect:      sdk.Read,
				Rootless:    true,
				Handler:     sdk.Handle(echo),
			},
			{
				Name:        "probe_extra",
				Description: "The same, if configured.",
				Effect:      sdk.Read,
				Handler:     sdk.Handle(echo),
				Offered:     func(s sdk.Settings) bool { return config.Get(s).Extra },
			},
			{
				Name: "probe_shell", Description: "Run a script.", Effect: sdk.Exec, RecordsOwnRuns: true,
				Handler: sdk.Handle(shell),
			},
			{Name: "probe_fault", Description: "Misbehave.", Effect: sdk.Write, Handler: sdk.Handle(fault)},
		},
		Resources: []sdk.Resource{
			{
				URI:      "probe://root",
				Name:     "root",
				MIMEType: "text/plain",
				Read:     func(_ context.Context, s *sdk.Session) (string, error) { return s.Root, nil },
			},
		},
		Commands: []sdk.Command{
			{Name: "probe", Summary: "Print the arguments", Run: func(_ context.Context, in *sdk.Invocation) error {
				input, _ := io.ReadAll(in.Stdin)
				fmt.Fprintf(in.Stdout, "%q in %s with %q\n", in.Args, in.Session.Root, input)
				return sdk.ExitStatus(7)
			}},
		},
	})
}
