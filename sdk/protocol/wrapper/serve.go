package wrapper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/idle"
	"github.com/lds/lds/sdk/protocol/link"
)

// Refused is the exit status of a wrapper that has run nothing.
const Refused = 125

// Serve is the main function of a process whose first argument is [Reusable], and returns its exit status.
//
// run does one job, and is given the arguments after that one. It finds the job's streams, variables and folder to be
// those of the process. ctx ends when the job must stop. An error means that nothing was run, and is printed as the
// last line, so it begins with its code.
func Serve(run func(ctx context.Context, args []string) (int, error)) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a job must be finished, even if nobody reads
	if len(os.Args) > 2 {
		return report(run(ctx, os.Args[2:]))
	}
	client, err := link.Open(os.Stdin)
	if err != nil {
		return report(0, errors.New("this program is for lds, which starts it when needed"))
	}
	jobs := make(chan received)
	go func() {
		defer stop()
		for {
			var job Job
			files, err := client.Receive(&job)
			if err != nil || len(files) != len(Streams{}) || !job.isReusable() {
				return
			}
			jobs <- received{job, Streams(files)}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return 128 + int(syscall.SIGTERM)
		case job := <-jobs:
			endWork := idle.Work()
			status, err := 0, enter(job)
			if err == nil {
				status, err = run(ctx, job.Argv[2:])
			}
			status = report(status, err)
			if ctx.Err() != nil || leave() != nil || client.Send(uint8(status)) != nil {
				return status
			}
			endWork()
		}
	}
}

type received struct {
	Job
	streams Streams
}

func report(status int, err error) int {
	if err != nil {
		fmt.Fprintf(os.Stderr, "\n%s\n", strings.Join(strings.Fields(err.Error()), " "))
		return Refused
	}
	return status
}

// enter gives this process the job's streams, variables and folder.
func enter(job received) (err error) {
	for number, stream := range job.streams {
		err = errors.Join(err, unix.Dup2(int(stream.Fd()), number), stream.Close())
	}
	os.Clearenv()
	for _, entry := range job.Env {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // no program could read one that has no name
	}
	if err := errors.Join(err, os.Chdir(job.Dir)); err != nil {
		return fmt.Errorf("%s: nothing was run: %w", sdk.CodeIsolationUnavailable, err)
	}
	return nil
}

// leave lets go of the job's streams and folder.
func leave() error { return errors.Join(Release(0), Release(1), Release(2), os.Chdir("/")) }

// Release closes one of the three standard streams, and keeps its number from any other file.
func Release(number int) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	return errors.Join(unix.Dup2(int(null.Fd()), number), null.Close())
}
