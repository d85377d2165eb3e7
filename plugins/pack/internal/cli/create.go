package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/pack/internal/create"
	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/survey"
)

func createPack(r *run) error {
	req := create.Request{Progress: r.bar.draw}
	r.Flags.StringVar(&req.Root, "root", "", "the `folder` to pack (default: this project, or else this folder)")
	r.Flags.StringVarP(&req.Out, "out", "o", "", "the `file` to write (default: PROJECT-DATE-TIME.pack, here)")
	r.Flags.IntVar(&req.Level, "level", 3, "zstd's level, from 1 to 22")
	r.Flags.BoolVar(&req.Force, "force", false, "replace the file if it exists")
	r.Flags.BoolVar(&req.DryRun, "dry-run", false, "say what would travel, and write nothing")
	if _, err := r.parse(false); err != nil {
		return err
	}
	if req.Level < 1 || req.Level > 22 {
		return fmt.Errorf("--level must be from 1 to 22, not %d", req.Level)
	}
	req.Root = resolve(cmp.Or(req.Root, r.Session.Root))
	req.Out = resolve(cmp.Or(req.Out, "./"+filepath.Base(req.Root)+time.Now().Format("-20060102-150405.pack")))
	req.Config, req.Vouch = survey.Table.Get(r.Session.Settings), guard.New(r.ctx, r.Session).Vouch(req.Out)
	result, err := create.Run(r.ctx, r.Session, req)
	if err != nil {
		return err
	}
	return r.show(result, func(p page) {
		if req.DryRun {
			p.line("dry run: %s -> %s (nothing written)", req.Root, req.Out)
			p.line("would pack %s", stats(result.Stats))
		} else {
			p.line("packed %s -> %s", req.Root, req.Out)
			p.line("%s, compressed to %s", stats(result.Stats), size(result.CompressedBytes))
		}
		if !req.Config.Empty() {
			p.line("(with [pack] overrides from config.toml)")
		}
		p.lists(result.Lists)
	})
}
