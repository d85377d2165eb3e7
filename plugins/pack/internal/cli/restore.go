package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/restore"
)

func restorePack(r *run) (err error) {
	req := restore.Request{Progress: r.bar.draw}
	into := r.Flags.String("into", "", "the `folder` to restore to (default: the project's name, here)")
	r.Flags.BoolVar(&req.Force, "force", false, "restore over an existing folder: overwrite, and delete nothing else")
	r.Flags.BoolVar(&req.DryRun, "dry-run", false, "check the pack, say what would happen, and write nothing")
	if req.Archive, err = r.parse(true); err != nil {
		return err
	}
	req.Dest = resolve(*into)
	if *into == "" {
		found, err := restore.Inspect(r.ctx, req.Archive, false, r.bar.draw)
		if err != nil {
			return err
		}
		// The pack must not choose a place such as ../x, .ssh or a link that lies here.
		if !format.IsName(found.ProjectName) || strings.HasPrefix(found.ProjectName, ".") {
			return fmt.Errorf(
				"the pack names its project %.100q, which is no safe name for a folder; give --into",
				found.ProjectName,
			)
		}
		req.Dest = filepath.Join(req.Dest, found.ProjectName)
	}
	if req.Protected, err = guard.New(r.ctx, r.Session).Protected(); err != nil {
		return err
	}
	result, err := restore.Run(r.ctx, r.Session, req)
	if err != nil {
		return err
	}
	return r.show(result, func(p page) { p.restored(req.Archive, result) })
}

func (p page) restored(archive string, r *restore.Result) {
	checked := "the pack has no checksums"
	if r.ChecksumsVerified {
		checked = "all checksums match"
	}
	if r.DryRun {
		p.line("dry run: restore %s -> %s (nothing written)", archive, r.Dest)
		p.line("would write %s; %s", count(int64(r.EntriesWritten), "entry"), checked)
	} else {
		p.line("restored %s -> %s", archive, r.Dest)
		p.line("wrote %s; %s", count(int64(r.EntriesWritten), "entry"), checked)
	}
	if r.DryRun && r.DestinationExists {
		p.line("destination exists: %d file(s) would be replaced, %d would remain untouched (needs --force)",
			len(r.WouldOverwrite), len(r.WouldRemain))
	}
	list(p, "worktrees wired to the new place", r.RewrittenWorktrees, asIs)
	list(p, "caches to rebuild", r.RegenerableCaches, cache)
	list(p, "symlinks not checked", r.LinkReportsSuppressed, asIs)
	list(p, "files that decide what runs", r.ProtectedFiles, asIs)
	if !r.NeedsAttention {
		return
	}
	p.line("")
	p.line("NEEDS ATTENTION")
	list(p, "git hooks that the pack brings (read them before you run git there)", r.Hooks, asIs)
	list(p, "git config that runs programs or leads elsewhere", r.GitConfigCommands,
		func(s restore.Setting) string { return s.File + ": " + s.Key + " = " + s.Value })
	list(p, "existing files that would be replaced", r.WouldOverwrite[:min(len(r.WouldOverwrite), 20)], asIs)
	if more := len(r.WouldOverwrite) - 20; more > 0 {
		p.line("  and %d more, which --json lists", more)
	}
	list(p, "existing files that would REMAIN (a restore overwrites, it does not wipe)", r.WouldRemain, asIs)
	list(p, "secrets not carried (move these yourself)", r.SecretsNotCarried, skipped)
	list(p, "worktrees not found (restore their packs at the same offset)", r.MissingWorktrees, asIs)
	list(p, "worktrees left unwired", r.ConflictingWorktrees,
		func(c restore.Conflict) string { return c.Name + " at " + c.Path + ": found " + c.Found })
	if r.MissingWorktreeParent != nil {
		p.line("this is a worktree of %s, which was not found; restore its pack at the same offset", *r.MissingWorktreeParent)
	}
	list(p, "dangling symlinks", r.DanglingSymlinks, symlink)
	if r.DanglingClaudeLinks > 0 {
		p.line(".claude/ has %s", count(int64(r.DanglingClaudeLinks), "dangling symlink"))
	}
	list(p, "hard links not created (these commands make them)", r.HardLinksNotCreated,
		func(l restore.HardLink) string { return l.Command })
}
