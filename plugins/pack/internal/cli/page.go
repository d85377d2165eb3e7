package cli

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/pack/internal/format"
)

// A page is a report for people.
type page struct{ out io.Writer }

// line prints one line. Control characters, which a pack's names can hold, are spelled out.
func (p page) line(layout string, args ...any) {
	fmt.Fprintln(p.out, terminal.Line(fmt.Sprintf(layout, args...)))
}

// list prints items under a heading, if there are any.
func list[T any](p page, heading string, items []T, describe func(T) string) {
	if len(items) > 0 {
		p.line("%s:", heading)
	}
	for _, item := range items {
		p.line("  %s", describe(item))
	}
}

func asIs(text string) string { return text }

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func count(n int64, noun string) string { return english.Plural(int(n), noun, "") }

func stats(s format.Stats) string {
	return count(s.FileCount, "file") + ", " + count(s.SymlinkCount, "symlink") + ", " + size(s.TotalBytes)
}

func skipped(s format.Skipped) string {
	if s.Tracked {
		return s.Path + " (" + s.Reason + "; TRACKED, so its content still travels in git's history)"
	}
	return s.Path + " (" + s.Reason + ")"
}

func cache(c format.Cache) string {
	text := c.Path + " (" + count(c.FileCount, "file") + ", " + size(c.TotalBytes)
	if len(c.Secrets) > 0 {
		text += ", " + count(int64(len(c.Secrets)), "secret") + " such as " + c.Secrets[0].Path
	}
	return text + ")"
}

func symlink(l format.Symlink) string {
	if l.OutsideRoot {
		return l.Path + " -> " + l.Target + " (outside the root)"
	}
	return l.Path + " -> " + l.Target
}

func (p page) lists(l format.Lists) {
	list(p, "not packed: secrets (move these yourself)", l.SkippedSecret, skipped)
	list(p, "not packed: caches", l.SkippedCache, cache)
	list(p, "not packed: OS debris", l.SkippedNoise, skipped)
	list(p, "not packed: other", l.SkippedOther, skipped)
	list(p, "packed despite a secret rule", l.KeptOverSecret,
		func(k format.Kept) string { return k.Path + " (keep: " + k.KeepPattern + ")" })
	list(p, "symlinks", l.Symlinks, symlink)
	if c := l.ClaudeLinks; c != nil {
		p.line(".claude/ has %s into %s", count(int64(c.Count), "symlink"), c.SharedRoot)
	}
	list(p, "symlinks packed but not listed", l.NoLinkReportApplied, asIs)
	list(p, "worktrees", l.Worktrees, func(w format.Worktree) string {
		if w.Included {
			return w.Name + " at " + w.SourcePath
		}
		return w.Name + " at " + w.SourcePath + " (not in this pack; pack it by itself)"
	})
	if of := l.WorktreeOf; of != nil {
		p.line("this is a worktree of %s, which holds its history and is not in this pack", of.ParentRoot)
	}
	list(p, "warnings", l.Warnings, asIs)
}
