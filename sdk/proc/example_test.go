package proc_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// A program that ran is a result, whatever its exit status. An error means that it did not run.
func ExampleRun() {
	s := &sdk.Session{Root: os.TempDir(), Timeout: time.Minute, MaxOutput: 1000} // a handler is given its session

	result, err := proc.Run(context.Background(), s, proc.Cmd{
		Argv:  []string{"grep", "-c", "--", "; rm"},
		Stdin: strings.NewReader("arguments reach no shell\n"),
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("status %d, output %q\n", result.ExitCode, result.Stdout)
	// Output: status 1, output "0\n"
}
