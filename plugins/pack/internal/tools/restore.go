package tools

import (
	"context"

	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
)

type restoreArgs struct {
	Archive string `json:"archive"`
	Into    string `json:"into" desc:"New folder, in or beside the root"`
	Force   bool   `json:"force,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
}

func restorePack(ctx context.Context, s *sdk.Session, in restoreArgs) (_ *restore.Result, err error) {
	g := guard.New(ctx, s)
	req := restore.Request{Force: in.Force, DryRun: in.DryRun, Progress: progress(ctx, "unpacking")}
	if req.Dest, err = g.Into(in.Into, in.Force); err != nil {
		return nil, err
	}
	if req.Archive, err = g.Archive(in.Archive); err != nil {
		return nil, err
	}
	if req.Protected, err = g.Protected(); err != nil {
		return nil, err
	}
	g.Limit(&req)
	return restore.Run(ctx, s, req)
}
