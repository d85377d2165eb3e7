package restore

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/plugins/pack/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A Result tells what a restore did, or would do.
type Result struct {
	Dest              string   `json:"dest"`
	DryRun            bool     `json:"dry_run"`
	EntriesWritten    int      `json:"entries_written"`
	DestinationExists bool     `json:"destination_exists"`
	ChecksumsVerified bool     `json:"checksums_verified"`
	WouldOverwrite    []string `json:"would_overwrite"`
	WouldRemain       []string `json:"would_remain"`

	RewrittenWorktrees    []string   `json:"rewritten_worktrees"`
	MissingWorktrees      []string   `json:"missing_worktrees"`
	ConflictingWorktrees  []Conflict `json:"conflicting_worktrees"`
	MissingWorktreeParent *string    `json:"missing_worktree_parent"`

	DanglingSymlinks      []format.Symlink `json:"dangling_symlinks"`
	DanglingClaudeLinks   int              `json:"dangling_claude_links"`
	LinkReportsSuppressed []string         `json:"link_reports_suppressed"`
	RegenerableCaches     []format.Cache   `json:"regenerable_caches"`
	SecretsNotCarried     []format.Skipped `json:"secrets_not_carried"`
	HardLinksNotCreated   []HardLink       `json:"hard_links_not_created"`

	// These three list what the pack brought that decides what runs.
	Hooks             []string  `json:"hooks"`
	GitConfigCommands []Setting `json:"git_config_commands"`
	ProtectedFiles    []string  `json:"protected_files"`

	NeedsAttention bool `json:"needs_attention"`
}

// A Conflict is a checkout that was left unwired, and what was found there.
type Conflict struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Found string `json:"found"`
}

// A HardLink is one that was not made, with the shell command that makes it.
type HardLink struct {
	Path    string `json:"path"`
	Target  string `json:"target"`
	Command string `json:"command"`
}

func (r *Result) conclude() {
	r.NeedsAttention = r.MissingWorktreeParent != nil ||
		len(r.WouldOverwrite)+len(r.WouldRemain)+len(r.MissingWorktrees)+len(r.ConflictingWorktrees)+
			len(
				r.DanglingSymlinks,
			)+r.DanglingClaudeLinks+len(r.SecretsNotCarried)+len(r.HardLinksNotCreated)+len(r.Hooks)+len(r.GitConfigCommands) > 0
}

// report starts the result with what the pack alone tells.
func (p *plan) report(exists bool) {
	m := p.manifest
	p.result = &Result{
		Dest: p.Dest, DryRun: p.DryRun, DestinationExists: exists, ChecksumsVerified: m.Checksums != "",
		LinkReportsSuppressed: m.NoLinkReportApplied, RegenerableCaches: m.SkippedCache, SecretsNotCarried: m.SkippedSecret,
	}
	quote := func(path string) string {
		return shellquote.Word(filepath.Join(p.Dest, path))
	}
	for _, e := range p.index.Entries {
		if e.Kind == format.HardLink {
			p.result.HardLinksNotCreated = append(
				p.result.HardLinksNotCreated,
				HardLink{e.Path, e.Target, "ln " + quote(e.Target) + " " + quote(e.Path)},
			)
		} else {
			p.result.EntriesWritten++
		}
	}
}

// compareWithDest sorts the files of an existing destination into those that
// are replaced and those that stay. It refuses a pack that cannot be laid over them.
func (p *plan) compareWithDest() error {
	tree, err := disk.Open(p.Dest)
	if err != nil {
		return err
	}
	defer tree.Close()
	var compare func(path string) error
	compare = func(path string) error {
		info, err := tree.Stat(path)
		if err != nil {
			return err
		}
		kind := p.index.Find(path).Kind
		carried := kind != 0 && kind != format.HardLink
		switch {
		case info.Type != fs.ModeDir && carried:
			p.result.WouldOverwrite = append(p.result.WouldOverwrite, path)
			return nil
		case info.Type != fs.ModeDir:
			p.result.WouldRemain = append(p.result.WouldRemain, path)
			return nil
		case !carried && path != "" && !p.DryRun:
			return nil
		}
		names, err := tree.List(path)
		if err != nil && (carried || path == "") {
			return err
		} else if carried && kind != format.Dir && len(names) > 0 {
			return sdk.Errorf(
				sdk.CodeAlreadyExists,
				"the pack has a file where the destination has the folder %s, and a restore never wipes a folder; "+
					"move it away first",
				filepath.Join(p.Dest, path),
			)
		}
		for _, name := range names {
			if err := compare(filepath.Join(path, name)); err != nil {
				return err
			}
		}
		return nil
	}
	return compare("")
}

func (p *plan) findDangling() {
	quiet, listed := survey.Compile(
		p.manifest.NoLinkReportApplied[:min(len(p.manifest.NoLinkReportApplied), 1000)],
	), map[string]format.Symlink{}
	for _, link := range p.manifest.Symlinks {
		listed[link.Path] = link
	}
	for _, e := range p.index.Entries {
		if e.Kind != format.Link || p.resolves(filepath.Join(p.Dest, e.Path)) {
			continue
		}
		switch link, ok := listed[e.Path]; {
		case !ok && quiet.Match(e.Path) != "":
		case !ok && survey.IsSummarised(e.Path):
			p.result.DanglingClaudeLinks++
		default:
			link.Path, link.Target = e.Path, e.Target
			p.result.DanglingSymlinks = append(p.result.DanglingSymlinks, link)
		}
	}
}

// resolves reports whether the absolute path will lead to something once the pack is in place.
func (p *plan) resolves(path string) bool {
	const maxLinks = 40
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		var e format.Entry
		if rel, inside := strings.CutPrefix(next, p.Dest+"/"); inside {
			e = p.index.Find(rel)
		}
		if (e.Kind == 0 || e.Kind == format.HardLink) && !roots.Within(next, p.Dest) {
			if !disk.Exists(next) {
				return false
			}
			e.Target, _ = os.Readlink(next)
		}
		if e.Target == "" {
			at = next
			continue
		}
		if links++; links > maxLinks {
			return false
		} else if filepath.IsAbs(e.Target) {
			at = "/"
		}
		rest = append(strings.Split(e.Target, "/"), rest...)
	}
	return true
}
