package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

func (a *app) callCommand() *cobra.Command {
	var owner string
	cmd := &cobra.Command{
		Use:   "call TOOL [key=value... | JSON | -]",
		Short: "Call one tool and print its result",
		Long: "Call one tool and print its result. The exit status is 1 if the tool fails.\n\n" +
			"Give the arguments as key=value, repeating a key to make a list, or as one JSON\n" +
			"object, or as - to read that object from standard input.",
		Example: "  lds call session_info\n  lds call TOOL paths=a.go paths=b.go\n" +
			"  lds call TOOL '{\"max_count\": 5}'",
		ValidArgsFunction: a.completeTools,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the tool to call; `lds tools` lists them")
			}
			arguments, err := parseArguments(args[1:], a.stdin)
			if err != nil {
				return err
			}
			if !protocol.IsName(owner) {
				return errors.New("--owner must be 1 to 64 letters, digits, underscores and hyphens")
			}
			return a.withHub(cmd.Context(), hclog.Warn, func(h *hub.Hub, log hclog.Logger) error {
				agent := h.NewAgent(cmd.Context(), owner)
				agent.SetClient("lds call", false)
				agent.StartSession()
				reply, err := agent.Call(cmd.Context(), args[0], arguments,
					func(p *pluginv1.Progress) { log.Info("progress", "message", p.GetMessage()) })
				if errors.Is(err, hub.ErrNoSession) {
					return fmt.Errorf("%w: run this inside a project, or name one with --root", err)
				}
				withholds := func(e *catalog.Entry) bool { return slices.Contains(e.Manifest.GetWithheldTools(), args[0]) }
				if c := h.Catalog(); errors.Is(err, hub.ErrUnknownTool) && !c.Config.Settings.GetAnyCommand() &&
					slices.ContainsFunc(c.Entries, withholds) {
					return fmt.Errorf("%w\nIn strict mode, tools that run any code are offered only with --isolate; "+
						"`lds doctor --isolate` checks that it works", err)
				}
				if err != nil {
					return err
				}
				agent.Deliver(&reply)
				if err := printContent(cmd.OutOrStdout(), reply.Content); err != nil {
					return err
				}
				h.Drain(cmd.Context()) // what the call began in the background would die with us
				if reply.IsError {
					return sdk.ExitStatus(1)
				}
				return nil
			})
		},
	}
	cmd.Flags().
		StringVar(&owner, "owner", "cli", "the `name` that owns the worktrees and branches made, "+
			"so that later calls can use them")
	return cmd
}

func parseArguments(words []string, stdin io.Reader) ([]byte, error) {
	if len(words) == 1 && words[0] == "-" {
		return io.ReadAll(io.LimitReader(stdin, protocol.MaxMessage))
	}
	if len(words) == 1 && strings.HasPrefix(strings.TrimSpace(words[0]), "{") {
		return []byte(words[0]), nil
	}
	values := map[string][]string{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("%q is neither key=value nor one JSON object", word)
		}
		values[key] = append(values[key], value)
	}
	// Everything is sent as text: the plugin coerces it by the declared type.
	arguments := map[string]any{}
	for key, list := range values {
		arguments[key] = list
		if len(list) == 1 {
			arguments[key] = list[0]
		}
	}
	return json.Marshal(arguments)
}

// printContent prints text as it is, and any other block as a line of JSON.
func printContent(out io.Writer, blocks []any) (err error) {
	for _, block := range blocks {
		text, _ := block.(hub.TextBlock)
		if raw, ok := block.(json.RawMessage); ok {
			_ = json.Unmarshal(raw, &text) // the hub has checked it
		}
		if text.Type == "text" {
			_, printErr := fmt.Fprintln(out, strings.TrimSuffix(text.Text, "\n"))
			err = errors.Join(err, printErr)
		} else {
			err = errors.Join(err, printJSON(out, block))
		}
	}
	return err
}

func (a *app) completeTools(
	cmd *cobra.Command,
	args []string,
	_ string,
) (found []cobra.Completion, directive cobra.ShellCompDirective) {
	_ = a.withHub(cmd.Context(), hclog.Off, func(h *hub.Hub, _ hclog.Logger) error {
		tools, _ := h.NewAgent(cmd.Context(), "").Offer(cmd.Context())
		for _, t := range tools {
			var schema struct {
				Properties map[string]json.RawMessage `json:"properties"`
			}
			if len(args) == 0 {
				found = append(found, cobra.CompletionWithDesc(t.GetName(), t.GetDescription()))
			} else if t.GetName() == args[0] && json.Unmarshal(t.GetInputSchemaJson(), &schema) == nil {
				for name := range schema.Properties {
					found, directive = append(found, name+"="), cobra.ShellCompDirectiveNoSpace
				}
			}
		}
		return nil
	})
	return found, directive | cobra.ShellCompDirectiveNoFileComp
}
