package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Command is a subcommand of lds, for people: `lds NAME ARGS...`.
type Command struct {
	Name string
	// Summary is its line in `lds --help`.
	Summary string
	// Run parses the arguments, --help included. Its context ends on SIGINT,
	// SIGTERM or SIGHUP. An error is printed, and the exit status is then 1,
	// unless the error is an [ExitStatus].
	Run func(context.Context, *Invocation) error
}

// An Invocation is one run of a Command, in the user's working directory.
type Invocation struct {
	// Args follow the command's name.
	Args []string
	// Session has a root only if lds was run in a project.
	Session        *Session
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ExitStatus is an error that ends a Command with that status and no message.
type ExitStatus int

func (e ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// RunCommand implements hostside.Server.
func (s *server) RunCommand(
	ctx context.Context,
	session *pluginv1.Session,
	argv []string,
	stdin io.Reader,
	stdout, stderr io.Writer,
) int {
	name, in := argv[0], &Invocation{
		Args:    argv[1:],
		Session: sessionFromProto(session),
		Stdin:   stdin,
		Stdout:  stdout,
		Stderr:  stderr,
	}
	err := fmt.Errorf("the %s plugin has no command %q", s.plugin.Name, name)
	for _, command := range s.plugin.Commands {
		if command.Name == name {
			err = command.Run(s.bind(ctx), in)
		}
	}
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[ExitStatus](err); ok {
		return int(exit)
	}
	_, _ = fmt.Fprintln(in.Stderr, "error:", err)
	return 1
}

func runCommand(p Plugin, argv []string) int {
	var session pluginv1.Session
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal([]byte(os.Getenv(protocol.SessionEnv)),
		&session); err != nil {
		fmt.Fprintf(os.Stderr, "error: run this command through the host, as `lds %s`\n", argv[0])
		return 2
	}
	_ = os.Unsetenv(protocol.SessionEnv) // it holds the config, which children should not see

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	server := newServer(p, hclog.New(&hclog.LoggerOptions{Name: p.Name}))
	exit := server.RunCommand(ctx, &session, argv, os.Stdin, os.Stdout, os.Stderr)

	grace, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	return exit
}
