package clients

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/lds/lds/host/internal/operator/settings"
	"github.com/lds/lds/sdk/roots"
)

func (c Client) registration(e Entry) settings.File {
	if c.registersInProject {
		return c.server(Scope{Dir: roots.Abs("", ".")}, e)
	}
	return c.server(Scope{}, e)
}

// EntryText returns the entry as it would stand alone in a file, and the file where it belongs.
func (c Client) EntryText(e Entry) (text, path string, err error) {
	f := c.registration(e)
	text, _, err = settings.Apply(f.Path, "", f.Edits)
	return text, f.Path, err
}

// Register adds or updates the entry, and tells out of it. It runs the client's own command if that is installed,
// and otherwise changes nothing else in the client's file.
func (c Client) Register(ctx context.Context, e Entry, out io.Writer) error {
	if c.addCommand != nil {
		argv := c.addCommand(e)
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = out, out
		if cmd.Err == nil || c.rewritesSettings {
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s: %w", strings.Join(argv[:3], " "), err)
			}
			return nil
		}
	}
	f := c.registration(e)
	text, _, err := settings.Read(f.Path)
	if err != nil {
		return err
	}
	if text, _, err = settings.Apply(f.Path, text, f.Edits); err != nil {
		return fmt.Errorf("%s is left as it is: %w", f.Path, err)
	}
	if err := settings.Write(f.Path, text); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Added %q to %s.\n", e.Name, roots.Real(f.Path))
	return err
}
