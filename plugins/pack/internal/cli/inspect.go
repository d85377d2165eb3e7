package cli

import (
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
)

func inspectPack(r *run) error {
	files := r.Flags.Bool("files", false, "also check and list every path")
	archive, err := r.parse(true)
	if err != nil {
		return err
	}
	found, err := restore.Inspect(r.ctx, archive, *files, r.bar.draw)
	if err != nil {
		return err
	}
	return r.show(found, func(p page) {
		p.line("%s: %s", found.ProjectName, stats(found.Stats))
		p.line("packed from %s at %s", found.SourceRoot, found.CreatedAt)
		p.line("format %d, by lds %s", found.FormatVersion, found.LDSVersion)
		p.lists(found.Lists)
		list(p, "files", found.Files, asIs)
	})
}

func verifyPack(r *run) error {
	against := r.Flags.String("against", "", "also check that this `folder` holds all that the pack does")
	archive, err := r.parse(true)
	if err != nil {
		return err
	}
	if *against != "" {
		*against = resolve(*against)
	}
	verdict, err := restore.Verify(r.ctx, archive, *against, r.bar.draw)
	if err != nil {
		return err
	}
	err = r.show(verdict, func(p page) {
		if verdict.Checksums {
			p.line("%s is sound, and all checksums match: %s", archive, stats(verdict.Stats))
		} else {
			p.line("%s is well formed, but has no checksums to check: %s", archive, stats(verdict.Stats))
		}
		list(p, "missing or different in "+*against, verdict.Differences, asIs)
		if *against != "" && len(verdict.Differences) == 0 {
			p.line("%s holds all of it", *against)
		}
	})
	if err == nil && len(verdict.Differences) > 0 {
		return sdk.ExitStatus(1)
	}
	return err
}
