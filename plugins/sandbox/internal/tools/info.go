package tools

import (
	"context"
	"runtime"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

type infoResult struct {
	Server    string   `json:"server"`
	Platform  string   `json:"platform"`
	Root      string   `json:"root"`
	Mode      sdk.Mode `json:"mode"`
	Isolation string   `json:"isolation"`
	// IsolationNote says why a better backend was passed over.
	IsolationNote   string   `json:"isolation_note,omitempty"`
	AllowedCommands []string `json:"allowed_commands"`
	// ReadableFolders lie outside the root.
	ReadableFolders []string      `json:"readable_folders,omitempty"`
	Limits          limits.Limits `json:"limits"`
	// Tools are this plugin's in this mode; the host may serve fewer.
	Tools []string `json:"tools"`
}

func workspaceInfo() sdk.Tool {
	return sdk.Tool{
		Name:        "workspace_info",
		Description: "Show the root, the mode, the allowed commands and the file tools' limits.",
		Effect:      sdk.Read,
		Listed:      sdk.NotInCodeProfile,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, _ struct{}) (infoResult, error) {
			bounds, err := limits.Get(s)
			confinement, _ := sdk.FindConfinement(ctx, s) // only a test has no host to ask
			info := infoResult{
				Server:          "lds",
				Platform:        runtime.GOOS + "/" + runtime.GOARCH,
				Root:            s.Root,
				Mode:            s.Mode,
				Isolation:       confinement.Backend,
				IsolationNote:   confinement.Note,
				AllowedCommands: s.AllowedCommands,
				ReadableFolders: files.NewScope(ctx, s).ReadableFolders(),
				Limits:          bounds,
			}
			for _, tool := range all() {
				if (tool.Offered == nil || tool.Offered(s.Settings)) && s.HasTool(tool.Name) {
					info.Tools = append(info.Tools, tool.Name)
				}
			}
			return info, err
		}),
	}
}
