package tools

import (
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
)

type contentArgs struct {
	textArgs
	Content string `json:"content" desc:"The text to write to the file"`
}

type writeArgs struct {
	contentArgs
	Executable *bool `json:"executable" desc:"Whether the file may be run as a program"`
}

type writeResult struct {
	Path         string `json:"path"`
	BytesWritten int    `json:"bytes_written"`
	snapshot
	Warnings []string `json:"warnings,omitempty"`
}

func (r writeResult) PlainText() string {
	return fmt.Sprintf("wrote %d bytes\n", r.BytesWritten) + warningLines(r.Warnings) + r.line()
}

func warningLines(warnings []string) string {
	var out strings.Builder
	for _, warning := range warnings {
		fmt.Fprintf(&out, "warning: %s\n", oneLine(warning))
	}
	return out.String()
}

// write hands the content to do, which is a Change's Write or Append.
func (in writeArgs) write(do func(string, change.Write) (change.Written, error)) (writeResult, error) {
	encoding, err := text.ParseEncoding(in.Encoding)
	if err != nil {
		return writeResult{}, err
	}
	done, err := do(in.Path, change.Write{Content: in.Content, Encoding: encoding, Executable: in.Executable})
	return writeResult{in.Path, done.Size, undoneBy(done.ID), done.Warnings}, err
}

func writeFile() sdk.Tool {
	const name = "write_file"
	return sdk.Tool{
		Name:        name,
		Description: "Create or replace a file, making its folders.",
		Effect:      sdk.Write,
		Lean:        true,
		Core:        true,
		Handler:     handle(func(c call, in writeArgs) (writeResult, error) { return in.write(c.change(name).Write) }),
	}
}

func sandboxWrite() sdk.Tool {
	const name = "sandbox_write"
	return sdk.Tool{
		Name:        name,
		Description: "Create or replace a file, as write_file does.",
		Effect:      sdk.Write,
		Listed:      sdk.NotInCodeProfile,
		Handler: handle(func(c call, in contentArgs) (writeResult, error) {
			return writeArgs{contentArgs: in}.write(c.change(name).Write)
		}),
	}
}

func sandboxAppend() sdk.Tool {
	const name = "sandbox_append"
	return sdk.Tool{
		Name:        name,
		Description: "Add text to the end of a file, creating it if need be. No newline is added.",
		Effect:      sdk.Write,
		Listed:      sdk.NotInCodeProfile,
		Handler: handle(func(c call, in contentArgs) (writeResult, error) {
			return writeArgs{contentArgs: in}.write(c.change(name).Append)
		}),
	}
}
