package hub

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// Some clients never show the model a large result. For them a whole reply stays
// under replyLimit bytes. The lower limits leave room for the notes that follow a result.
const (
	replyLimit       = 40_000
	resultLimit      = 37_000
	limitedMaxOutput = 34_000
)

// geminiCLI is the name by which that client introduces itself.
const geminiCLI = "gemini-cli-mcp-client"

// limitedClients are the names of the clients that have such a limit.
var limitedClients = []string{"claude-code", "codex-mcp-client", geminiCLI}

// clientInfo is what the agent's MCP client has said of itself.
type clientInfo struct {
	limitsResults atomic.Bool
	// parsesText means that it takes text that is valid JSON for structured content, and fails unless that is an object.
	parsesText atomic.Bool
	// showsForms means that it can put a question to the person.
	showsForms atomic.Bool
	name, root atomic.Pointer[string]
}

// SetClient takes the name that the agent's client has given, and whether requests are put to it in forms.
func (a *Agent) SetClient(name string, showsForms bool) {
	a.client.name.Store(&name)
	a.client.showsForms.Store(showsForms)
	a.client.limitsResults.Store(slices.Contains(limitedClients, name))
	a.client.parsesText.Store(name == geminiCLI)
}

// limitsResults reports whether replies must stay under replyLimit. Where results
// are JSON that is only a default, which an explicit max_output replaces.
func (a *Agent) limitsResults(cfg *config.Config, s session.Session) bool {
	_, configured := cfg.File.IsTable["max_output"]
	isDefault := s.MaxOutput == 0 && !configured
	return cfg.WantsText() || isDefault && a.client.limitsResults.Load()
}

// NeedsRoot reports whether lds was launched in no project, and no root has been named since.
func (a *Agent) NeedsRoot() bool { return a.launchRoot() == "" && a.peek().Root == "" }

// UseClientRoot takes a folder that the client has open as the place where lds
// was launched, if the operator's grant allows it.
func (a *Agent) UseClientRoot(ctx context.Context, dir string) {
	dir = roots.Real(dir)
	root, err := roots.Resolve(&sdk.Session{LaunchRoot: dir, AllowedRoots: a.hub.Catalog().Config.AllowedRoots}, dir)
	if err != nil {
		a.hub.warnOnce("the client's root is not used: " + err.Error())
		return
	}
	a.client.root.Store(&root)
	a.coOwnLaunchWorktree(ctx)
}

// settleOn follows a change of the session's root. If lds was launched in no project, the first root chooses it.
func (a *Agent) settleOn(ctx context.Context, root string) {
	if root != "" && a.launchRoot() == "" {
		a.client.root.CompareAndSwap(nil, &root)
	}
	a.Register(ctx)
}

// launchRoot returns where the agent's first session starts, or "".
func (a *Agent) launchRoot() string {
	return cmp.Or(a.hub.Catalog().Config.LaunchRoot, *cmp.Or(a.client.root.Load(), new("")))
}
