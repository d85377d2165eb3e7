package sdk_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/lds/lds/sdk"
)

// A tool is a function. The tags of its argument struct are its schema.
func ExampleHandle() {
	type repeatArgs struct {
		Text  string `json:"text" desc:"What to repeat"`
		Times int    `json:"times" desc:"How often" default:"2" min:"1" max:"10"`
	}
	repeat := func(_ context.Context, _ *sdk.Session, args repeatArgs) (string, error) {
		return strings.Repeat(args.Text, args.Times), nil
	}

	host := serving("repeat", sdk.Handle(repeat))
	host.call("repeat", `{"text": "ab"}`)
	host.call("repeat", `{"text": "ab", "times": "3"}`)
	host.call("repeat", `{"text": "ab", "times": 99}`)
	// Output:
	// abab
	// ababab
	// invalid_argument: invalid arguments: times must be at most 10, not 99
}

// An error has a code for programs, and a message that tells the model what to do next.
func ExampleErrorf() {
	type showArgs struct {
		ID int `json:"id" desc:"The ticket's number"`
	}
	show := func(_ context.Context, _ *sdk.Session, args showArgs) (string, error) {
		return "", sdk.Errorf(sdk.CodeNotFound, "there is no ticket %d; ticket_list gives the numbers", args.ID)
	}

	serving("ticket_show", sdk.Handle(show)).call("ticket_show", `{"id": 7}`)
	// Output: not_found: there is no ticket 7; ticket_list gives the numbers
}

// A plugin reads its own table of the user's config.toml.
func ExampleNewTable() {
	type settings struct {
		Greeting string `json:"greeting" default:"Hello"`
	}
	table := sdk.NewTable[settings]("greeter")
	greet := func(_ context.Context, s *sdk.Session, _ struct{}) (string, error) {
		return table.Get(s.Settings).Greeting, nil
	}

	host := serving("greet", sdk.Handle(greet))
	host.plugin.Config = []sdk.ConfigTable{table}
	host.call("greet", `{}`)
	host.config = `{"greeter": {"greeting": "Welcome"}}`
	host.call("greet", `{}`)
	// Output:
	// Hello
	// Welcome
}

type fileCount struct {
	Files int `json:"files"`
}

func (c fileCount) PlainText() string { return fmt.Sprint(c.Files, " files") }

// A result with a PlainText method is sent as that text in the code profile, and as JSON in the others.
func ExamplePlainTexter() {
	count := func(context.Context, *sdk.Session, struct{}) (fileCount, error) { return fileCount{Files: 3}, nil }

	host := serving("count", sdk.Handle(count))
	host.call("count", `{}`)
	host.codeProfile = true
	host.call("count", `{}`)
	// Output:
	// {"files":3}
	// 3 files
}

// A slow tool reports how far it has come, and stops when its call is cancelled.
func ExampleProgress() {
	build := func(ctx context.Context, _ *sdk.Session, _ struct{}) (string, error) {
		steps := []string{"compiled", "linked"}
		for i, step := range steps {
			if ctx.Err() != nil {
				return "", ctx.Err()
			}
			sdk.Progress(ctx, float64(i+1), float64(len(steps)), step)
		}
		return "built", nil
	}

	serving("build", sdk.Handle(build)).call("build", `{}`)
	// Output:
	// 1 of 2: compiled
	// 2 of 2: linked
	// built
}

// A tool uses another plugin's tool, and allows for that plugin not being installed.
func ExampleCallTool() {
	type status struct {
		Branch string `json:"branch"`
	}
	where := func(ctx context.Context, s *sdk.Session, _ struct{}) (string, error) {
		got, err := sdk.CallTool[status](ctx, s, "git_status", struct{}{})
		if err != nil && sdk.AsError(err).Code == sdk.CodeToolUnavailable {
			return "on no known branch", nil
		}
		return "on " + got.Branch, err
	}

	serving("where", sdk.Handle(where)).call("where", `{}`)
	// Output: on no known branch
}

// A command is for people. This one is run as `lds shout WORDS`, once it is in Plugin.Commands.
func ExampleCommand() {
	shout := sdk.Command{
		Name:    "shout",
		Summary: "Print words in capitals",
		Run: func(_ context.Context, in *sdk.Invocation) error {
			_, err := fmt.Fprintln(in.Stdout, strings.ToUpper(strings.Join(in.Args, " ")))
			return err
		},
	}

	_ = shout.Run(context.Background(), &sdk.Invocation{Args: []string{"hello", "there"}, Stdout: os.Stdout})
	// Output: HELLO THERE
}
