package wrapper_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/sdk/protocol/wrapper"
	"github.com/lds/lds/sdk/sdktest"
)

// TestMain lets the test binary be a wrapper.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == wrapper.Reusable {
		os.Exit(wrapper.Serve(describeJob))
	}
	m.Run()
}

func describeJob(ctx context.Context, args []string) (int, error) {
	switch args[0] {
	case "refuse":
		return 0, errors.New("program_not_found: it\nis missing")
	case "wait":
		fmt.Println("waiting")
		<-ctx.Done()
		return 9, nil
	}
	dir, _ := os.Getwd()
	fmt.Printf("%.20q %q %q", args, os.Environ(), filepath.Base(dir))
	return len(args), nil
}

type job struct {
	wrapper.Job
	streams wrapper.Streams
}

// newJob returns a job, and a function that returns all that it prints.
func newJob(t *testing.T, program string, args ...string) (job, func() io.Reader) {
	read, write, err := os.Pipe()
	sdktest.Must(t, err)
	t.Cleanup(func() { _ = read.Close() })
	described := wrapper.Job{Argv: append([]string{program, wrapper.Reusable}, args...), Dir: "/"}
	return job{described, wrapper.Streams{os.Stdin, write, write}}, func() io.Reader {
		_ = write.Close()
		return read
	}
}

func start(t *testing.T, j job) *wrapper.Process {
	p, err := wrapper.Start(j.Job, j.streams, func(cmd *exec.Cmd, _ <-chan struct{}) error { return cmd.Start() })
	sdktest.Must(t, err)
	t.Cleanup(p.Close)
	return p
}

func outcome(p *wrapper.Process, output io.Reader) string {
	text, _ := io.ReadAll(output)
	status, idle := p.Wait()
	return fmt.Sprint(string(text), " ", status.ExitStatus(), " ", idle)
}

func ownProgram(t *testing.T) string {
	program, err := os.Executable()
	sdktest.Must(t, err)
	return program
}

func TestOneProcessServesJobAfterJob(t *testing.T) {
	job, output := newJob(t, ownProgram(t), "", "\xff\n", strings.Repeat("x", 1<<20))
	job.Env, job.Dir = []string{"A=\xfe=", "B="}, "/usr"
	p := start(t, job)
	sdktest.Equal(t, outcome(p, output()), `["" "\xff\n" "xxxxxxxxxxxxxxxxxxxx"] ["A=\xfe=" "B="] "usr" 3 true`)

	job, output = newJob(t, ownProgram(t), "refuse")
	sdktest.Equal(t, p.Reuse(job.Job, job.streams), true)
	sdktest.Equal(t, outcome(p, output()), "\nprogram_not_found: it is missing\n 125 true")

	job, output = newJob(t, ownProgram(t), "plain")
	sdktest.Equal(t, p.Reuse(job.Job, job.streams), true)
	sdktest.Equal(t, outcome(p, output()), `["plain"] [] "/" 1 true`)
}

func TestAStoppedProcessExitsWithItsJobsStatus(t *testing.T) {
	job, output := newJob(t, ownProgram(t), "wait")
	p := start(t, job)
	_, err := io.ReadFull(output(), make([]byte, len("waiting\n")))
	sdktest.Must(t, err)
	p.Stop()
	sdktest.Equal(t, outcome(p, output()), " 9 false")
}

func TestAKilledProcessEndsItsJob(t *testing.T) {
	job, _ := newJob(t, ownProgram(t), "wait")
	p := start(t, job)
	p.Kill()
	status, idle := p.Wait()
	sdktest.Equal(t, fmt.Sprint(status.Signal(), idle), fmt.Sprint(syscall.SIGKILL, false))
}

func TestAProcessOfAReplacedProgramIsNotReused(t *testing.T) {
	program := filepath.Join(t.TempDir(), "wrapper")
	sdktest.Must(t, os.Symlink(ownProgram(t), program))
	job, output := newJob(t, program, "plain")
	p := start(t, job)
	sdktest.Contains(t, outcome(p, output()), "1 true")
	sdktest.Must(t, errors.Join(os.Remove(program), os.Symlink("/bin/sh", program)))
	job, _ = newJob(t, program, "plain")
	sdktest.Equal(t, p.Reuse(job.Job, job.streams), false)
}

func TestAWrapperThatIsGivenItsArgumentsDoesOneJob(t *testing.T) {
	cmd := exec.Command(ownProgram(t), wrapper.Reusable, "one", "two")
	cmd.Env, cmd.Dir = []string{"A=1"}, "/"
	printed, _ := cmd.Output()
	sdktest.Equal(t, fmt.Sprint(string(printed), cmd.ProcessState.ExitCode()), `["one" "two"] ["A=1"] "/"2`)
}
