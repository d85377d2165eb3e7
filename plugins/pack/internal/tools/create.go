package tools

import (
	"context"

	"github.com/lds/lds/plugins/pack/internal/create"
	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/survey"
	"github.com/lds/lds/sdk"
)

type createArgs struct {
	Out    string `json:"out" desc:"New .pack file, in or beside the root"`
	Root   string `json:"root,omitempty" desc:"The project to pack; default: the root"`
	Level  int    `json:"level" default:"3" min:"1" max:"22" desc:"The zstd level; higher is smaller and slower"`
	Force  bool   `json:"force,omitempty" desc:"Replace an existing pack at out"`
	DryRun bool   `json:"dry_run,omitempty" desc:"Check and report, but write nothing"`
}

func createPack(ctx context.Context, s *sdk.Session, in createArgs) (_ *create.Result, err error) {
	g := guard.New(ctx, s)
	req := create.Request{Level: in.Level, Force: in.Force, DryRun: in.DryRun, Progress: progress(ctx, "packing")}
	if req.Root, err = g.Root(in.Root); err != nil {
		return nil, err
	}
	if req.Out, err = g.Out(in.Out, in.Force); err != nil {
		return nil, err
	}
	if req.Withhold, err = g.Withhold(req.Root); err != nil {
		return nil, err
	}
	req.Config, req.Vouch = survey.Table.Get(s.Settings), g.Vouch(req.Out)
	return create.Run(ctx, s, req)
}
