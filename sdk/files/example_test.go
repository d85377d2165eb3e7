package files_test

import (
	"context"
	"fmt"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// A path that the agent has named is used only if it lies in the project.
func ExampleWriteFile() {
	project, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(project) }()
	ctx, s := context.Background(), &sdk.Session{Root: roots.Real(project)} // a handler is given both

	for _, name := range []string{"notes/today.md", "../elsewhere.md", ".git/config"} {
		if _, err := files.WriteFile(ctx, s, name, []byte("A note.")); err != nil {
			fmt.Println(name, sdk.AsError(err).Code)
			continue
		}
		text, _ := files.ReadFile(ctx, s, name, 1000)
		fmt.Println(name, string(text))
	}
	// Output:
	// notes/today.md A note.
	// ../elsewhere.md path_not_allowed
	// .git/config path_not_allowed
}
