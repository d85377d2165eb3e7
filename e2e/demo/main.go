// Command demo is `make demo`. It plays agents that work on scratch projects,
// through bin/lds on stdio. Each part of the demo has a file of its own.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// A part plays one story, in a scratch folder of its own.
type part func(ctx context.Context, d *demo)

func main() {
	for _, play := range []part{confinedShell, threeAgents} {
		if err := run(context.Background(), play); err != nil {
			fmt.Fprintln(os.Stderr, "The demo failed:", err)
			os.Exit(1)
		}
	}
	fmt.Println("\n# Done")
}

func run(ctx context.Context, play part) error {
	scratch, err := os.MkdirTemp("", "lds-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return err
	}
	d := &demo{project: filepath.Join(scratch, "project"), home: filepath.Join(scratch, "home")}
	play(ctx, d)
	return d.close()
}
