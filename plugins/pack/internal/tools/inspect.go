package tools

import (
	"context"

	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
)

type inspectArgs struct {
	Archive string `json:"archive" desc:"The .pack file"`
	Files   bool   `json:"files,omitempty" desc:"Also check and list every path"`
}

func inspectPack(ctx context.Context, s *sdk.Session, in inspectArgs) (*restore.Inspection, error) {
	archive, err := guard.New(ctx, s).Archive(in.Archive)
	if err != nil {
		return nil, err
	}
	return restore.Inspect(ctx, archive, in.Files, progress(ctx, "reading"))
}
