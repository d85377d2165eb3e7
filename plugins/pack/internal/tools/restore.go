package tools

import (
	"context"

	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
)

type restoreArgs struct {
	Archive string `json:"archive" desc:"The .pack file"`
	Into    string `json:"into" desc:"New folder, in or beside the root"`
	Force   bool   `json:"force,omitempty" desc:"Restore over an existing folder; nothing else in it is deleted"`
	DryRun  bool   `json:"dry_run,omitempty" desc:"Check and report, but write nothing"`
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
