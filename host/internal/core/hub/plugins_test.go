package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/host/internal/plugintest"
	"github.com/lds/lds/sdk"
)

func TestMain(m *testing.M) {
	plugintest.ServeIfAsked(callerPlugin(), workerPlugin(), sdk.Plugin{Name: "recorder", Recorder: recorder{}})
	if _, err := launch.DetachStdin(); err != nil {
		panic(err)
	}
	m.Run()
}

func tool[In, Out any](
	name string,
	effect sdk.Effect,
	fn func(context.Context, *sdk.Session, In) (Out, error),
) sdk.Tool {
	return sdk.Tool{Name: name, Description: "For tests.", Effect: effect, Handler: sdk.Handle(fn)}
}

type relayArgs struct {
	Chain []string `json:"chain,omitempty"`
}

// relay calls the first tool of a chain, and gives it the rest.
func relay(ctx context.Context, s *sdk.Session, args relayArgs) (json.RawMessage, error) {
	return sdk.CallTool[json.RawMessage](ctx, s, args.Chain[0], relayArgs{args.Chain[1:]})
}

func callerPlugin() sdk.Plugin {
	return sdk.Plugin{Name: "caller", Tools: []sdk.Tool{
		tool("relay", sdk.Write, relay), tool("relay_again", sdk.Write, relay), tool("relay_read", sdk.Read, relay),
	}}
}

type who struct {
	Owner string `json:"owner"`
}

func (w who) PlainText() string { return "I am " + w.Owner }

func workerPlugin() sdk.Plugin {
	identify := func(_ context.Context, s *sdk.Session, _ relayArgs) (who, error) { return who{s.Owner}, nil }
	long := tool("long", sdk.Read, func(context.Context, *sdk.Session, struct{}) (string, error) {
		return strings.Repeat("line\n", 30_000), nil
	})
	long.OwnOutputLimit = true
	selfRecorded := tool(
		"run_recorded",
		sdk.Exec,
		func(ctx context.Context, s *sdk.Session, _ struct{}) (sdk.Changes, error) {
			return sdk.RecordRun(ctx, s, sdk.Run{Dir: s.Root, Summary: "own"})(), nil
		},
	)
	selfRecorded.RecordsOwnRuns = true
	return sdk.Plugin{
		Name:     "worker",
		Programs: []sdk.Program{{Name: "git", MinVersion: "999.0"}},
		OwnerEnded: func(_ context.Context, owner string) {
			_ = os.WriteFile(filepath.Join(os.Getenv("HOME"), "ended"), []byte(owner), 0o600)
		},
		Tools: []sdk.Tool{
			tool("who", sdk.Read, identify), tool("write", sdk.Write, identify), tool("run", sdk.Exec, identify),
			long, selfRecorded,
			tool("blocks", sdk.Read, func(context.Context, *sdk.Session, struct{}) (sdk.Content, error) {
				block := sdk.TextBlock(strings.Repeat("x", 30_000))
				return sdk.Content{Blocks: []sdk.Block{block, block, block}}, nil
			}),
			tool("run_text", sdk.Exec, func(context.Context, *sdk.Session, struct{}) (string, error) { return "ran", nil }),
			tool("run_fail", sdk.Exec, func(context.Context, *sdk.Session, struct{}) (string, error) {
				return "", sdk.Errorf("broke", "it broke")
			}),
			tool("wait", sdk.Write, func(ctx context.Context, s *sdk.Session, _ relayArgs) (string, error) {
				_ = os.WriteFile(filepath.Join(s.Root, "waiting"), nil, 0o600)
				<-ctx.Done()
				return "", ctx.Err()
			}),
		},
	}
}

// A recorder says that each run has added a file, and names the step after the run.
type recorder struct{}

func (recorder) Begin(
	_ context.Context, _ *sdk.Session, tool string, _ json.RawMessage, run sdk.Run,
) (sdk.Recording, error) {
	return sdk.Recording{ID: fmt.Sprint(tool, "/", run.Summary)}, nil
}

func (recorder) End(_ context.Context, _ *sdk.Session, id string) (sdk.Changes, error) {
	return sdk.Changes{Changed: []sdk.Change{{Path: "a", Kind: "added"}}, SnapshotID: id}, nil
}
