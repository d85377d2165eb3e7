package catalog

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/host/internal/plugintest"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

func tools(names ...string) (all []sdk.Tool) {
	handler := sdk.Handle(func(context.Context, *sdk.Session, struct{}) (string, error) { return "", nil })
	for _, name := range names {
		all = append(all, sdk.Tool{Name: name, Description: "For tests.", Effect: sdk.Read, Handler: handler})
	}
	return all
}

// careless is a plugin with a bad tool, which the sdk would not serve.
type careless struct {
	pluginv1.UnimplementedPluginServiceServer
}

func (careless) Describe(ctx context.Context, req *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	sound := hosting.NewServer(sdk.Plugin{Name: "careless", Tools: tools("good")}, hclog.NewNullLogger())
	reply, err := sound.Describe(ctx, req)
	if err == nil {
		reply.Manifest.Tools = append(reply.Manifest.Tools, &pluginv1.Tool{Name: "bad name"})
	}
	return reply, err
}

func TestMain(m *testing.M) {
	plugintest.ServeWithoutSDKIfAsked("careless", careless{})
	required := sdk.NewTable[struct {
		Token string `json:"token"`
	}]("needy")
	plugintest.ServeIfAsked(
		sdk.Plugin{Name: "first", Tools: tools("own", "shared")},
		sdk.Plugin{Name: "second", Tools: tools("shared", "other")},
		sdk.Plugin{Name: "needy", Tools: tools("needs_token"), Config: []sdk.ConfigTable{required}},
		sdk.Plugin{Name: "personal", ProjectTools: func(_ context.Context, s *sdk.Session) (sdk.ProjectTools, error) {
			return sdk.ProjectTools{Tools: tools("for_" + s.Owner), Volatile: true}, nil
		}},
	)
	if _, err := launch.DetachStdin(); err != nil {
		panic(err)
	}
	m.Run()
}

// load returns the Catalog of a new host, whose own tool is named "own".
func load(t *testing.T, configText string) *Catalog {
	sdktest.WriteFiles(t, os.Getenv("HOME"), map[string]string{".config/lds/config.toml": configText})
	dirs, err := config.FindDirs()
	sdktest.Must(t, err)
	cfg, err := config.Load(dirs, config.Flags{})
	sdktest.Must(t, err)
	log := hclog.NewNullLogger()
	loader := NewLoader(hosting.NewServer(sdk.Plugin{Name: "lds", Tools: tools("own")}, log), nil, log)
	t.Cleanup(loader.Close)
	c := loader.Load(t.Context(), cfg)
	if c.AwaitSlow(t.Context()) {
		c = loader.Load(t.Context(), cfg)
	}
	return c
}

// offered returns "tool@provider" for each tool that an owner gets.
func offered(t *testing.T, c *Catalog, owner string) string {
	var names []string
	for _, tool := range c.List(t.Context(), &pluginv1.Session{Owner: owner}).Allowed(c.Config.Policy) {
		names = append(names, tool.GetName()+"@"+tool.Provider())
	}
	return strings.Join(names, " ")
}

func TestANameIsServedOnce(t *testing.T) {
	sdktest.ScratchHome(t)
	plugintest.Install(t, "first", "second")
	c := load(t, "")
	sdktest.Equal(t, offered(t, c, "a"), "other@second own@lds shared@first")
	sdktest.Contains(t, strings.Join(c.List(t.Context(), nil).Problems, "\n"), "own from first", "shared from second")
}

func TestASecondLaunchStartsNoPlugin(t *testing.T) {
	sdktest.ScratchHome(t)
	plugintest.Install(t, "first")
	load(t, "")
	sdktest.Equal(t, offered(t, load(t, ""), "a"), "own@lds shared@first")
	sdktest.Equal(t, plugintest.Starts("first"), 1)
	load(t, "mode = 'yolo'")
	sdktest.Equal(t, plugintest.Starts("first"), 2)
}

func TestAManifestWithABadToolIsCachedWithTheReason(t *testing.T) {
	sdktest.ScratchHome(t)
	plugintest.Install(t, "careless")
	for range 2 {
		c := load(t, "")
		sdktest.Equal(t, offered(t, c, "a"), "good@careless own@lds")
		sdktest.Contains(t, strings.Join(c.Fixed().Problems, "\n"), `careless: tool "bad name" is left out`)
	}
	sdktest.Equal(t, plugintest.Starts("careless"), 1)
}

func TestAFaultInAPluginsConfigCostsOnlyThatPlugin(t *testing.T) {
	sdktest.ScratchHome(t)
	plugintest.Install(t, "first", "needy")
	c := load(t, "[needy]")
	sdktest.Equal(t, offered(t, c, "a"), "own@lds shared@first")
	sdktest.Equal(t, len(c.Skipped), 1)
	sdktest.Contains(t, c.Skipped[0].Reason.Error(), "config.toml:1: needy.token is required")
	sdktest.Equal(t, len(c.Warnings), 0)
	sdktest.Contains(t, offered(t, load(t, "[needy]\ntoken = 'x'"), "a"), "needs_token@needy")
}

func TestProjectToolsAreKeptForEachOwner(t *testing.T) {
	sdktest.ScratchHome(t)
	plugintest.Install(t, "personal")
	c := load(t, "")
	for _, owner := range []string{"a", "b", "a"} {
		sdktest.Eventually(t, "the tools of "+owner, func() bool {
			return offered(t, c, owner) == "for_"+owner+"@personal own@lds"
		})
	}
}
