// Package survey walks a project, and decides what a pack of it holds.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A Request says what to survey.
type Request struct {
	// Root is absolute, with links resolved.
	Root   string
	Config Config
	// Withhold, if set, gives the reason to leave out an absolute path whatever the rules say, or "".
	Withhold func(path string) string
}

// A Survey is what a pack will hold.
type Survey struct {
	// Items are in the order of the pack.
	Items []Item
	Lists format.Lists
}

// An Item is a file, folder or link to pack, as it was found.
type Item struct {
	Path, Target string
	disk.Info
	// Content, if it is not nil, is packed in place of the file's own.
	Content []byte
}

type walker struct {
	Request
	Survey
	ctx     context.Context
	session *sdk.Session
	tree    *disk.Tree
	rules   rules
}

// A place is what a folder passes on to its entries.
type place struct {
	checkout *checkout
	// inGit is set in a .git, where only the rules for secrets apply.
	inGit bool
	// bare is set in what looks like a bare repository, and inBare in git's own
	// folders of one. Anyone can make a folder look so, so secrets stay out.
	bare, inBare bool
	// cache is set in a cache folder, from which only some files are packed.
	cache *format.Cache
	// dropped means that none of them are here.
	dropped bool
}

// Take surveys tree, which is open on the request's root.
func Take(ctx context.Context, s *sdk.Session, tree *disk.Tree, req Request) (*Survey, error) {
	w := &walker{Request: req, ctx: ctx, session: s, tree: tree, rules: req.Config.rules()}
	var top place
	if c, ok := roots.FindCheckout(req.Root); ok {
		top.checkout = &checkout{}
		if c.Path == req.Root {
			w.findWorktrees(c)
		}
	}
	if err := w.folder("", top); err != nil {
		return nil, err
	}
	return &w.Survey, ctx.Err()
}

func (w *walker) folder(dir string, at place) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	names, err := w.tree.List(dir)
	if err != nil {
		return at.excuse(err)
	}
	if !at.inGit && !at.dropped {
		if holds(names, ".git") {
			at = place{checkout: &checkout{dir: dir, travels: w.isFolder(path.Join(dir, ".git"))}}
		}
		at.bare = at.cache == nil && isGitDir(names)
	}
	if dir != "" {
		dir += "/"
	}
	for _, name := range names {
		item := Item{Path: dir + name}
		if item.Info, err = w.tree.Stat(item.Path); err == nil {
			err = w.entry(item, name, at)
		}
		if err := at.excuse(err); err != nil {
			return err
		}
	}
	return nil
}

// excuse drops the error for what has gone since it was listed, or would not be packed anyway.
func (at place) excuse(err error) error {
	if errors.Is(err, fs.ErrNotExist) || at.dropped && errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (w *walker) entry(item Item, name string, at place) error {
	at.inGit = at.inGit || name == ".git" && !at.dropped
	at.inBare = at.inBare || at.bare && isGitsOwn(name)
	if w.Withhold != nil {
		if reason := w.Withhold(w.Root + "/" + item.Path); reason != "" {
			w.skip(item, reason)
			return nil
		}
	}
	if at.cache != nil && !at.dropped {
		at.dropped = !w.wanted(item, at)
	}
	switch {
	case item.Type == fs.ModeDir:
		return w.subfolder(item, name, at)
	case at.dropped:
		w.tally(item, at.cache)
	case item.Type == fs.ModeSymlink:
		return w.link(item)
	case item.Type == fs.ModeSocket:
		w.skip(item, "socket")
	case item.Type == fs.ModeNamedPipe:
		w.skip(item, "FIFO")
	case item.Type != 0:
		w.skip(item, "device")
	case !w.leaveOut(item, name, at):
		w.removeCredentials(&item, name, at)
		w.Items = append(w.Items, item)
		w.Lists.Stats.FileCount++
		w.Lists.Stats.TotalBytes += item.Size
	}
	return nil
}

// wanted reports whether an item is, or leads to, something that no cache rule may drop.
func (w *walker) wanted(item Item, at place) bool {
	return w.tracks(at.checkout, item.Path) || w.leadsToWorktree(item.Path) ||
		w.rules.keep.Match(item.Path) != "" || item.Type == fs.ModeDir && w.rules.keep.reaches(item.Path)
}

func (w *walker) subfolder(item Item, name string, at place) error {
	switch {
	case at.inGit || at.inBare || at.dropped:
	case w.rules.keep.Match(item.Path) != "":
		at.cache = nil
	case at.cache == nil && w.rules.cache.Match(item.Path) != "":
		at.cache, at.dropped = &format.Cache{Path: item.Path, Reason: "cache directory: " + name}, !w.wanted(item, at)
		defer func() {
			if at.dropped || at.cache.FileCount > 0 {
				w.Lists.SkippedCache = append(w.Lists.SkippedCache, *at.cache)
			}
		}()
	}
	if !at.dropped {
		w.Items = append(w.Items, item)
		w.Lists.Stats.DirectoryCount++
	}
	return w.folder(item.Path, at)
}

// tally counts a file that is left out with its cache folder.
func (w *walker) tally(item Item, cache *format.Cache) {
	if item.Type != 0 {
		return
	}
	cache.FileCount++
	cache.TotalBytes += item.Size
	if glob := w.rules.secret.Match(item.Path); glob != "" && w.rules.templates.Match(item.Path) == "" {
		cache.Secrets = append(cache.Secrets, format.Skipped{Path: item.Path, Reason: "secret pattern: " + glob})
	}
}

// leaveOut applies the rules to a regular file, and records what they decide.
func (w *walker) leaveOut(item Item, name string, at place) bool {
	path, lists := item.Path, &w.Lists
	isGits := at.inGit || at.inBare
	glob := w.rules.secret.Match(path)
	if isGits && glob != "" && w.isRef(path) {
		return false
	}
	keep := w.rules.keep.Match(path)
	template := w.rules.templates.Match(path)
	var reason string
	switch {
	case keep != "":
	case glob != "" && template == "":
		reason = "secret pattern: " + glob
	default:
		reason = w.secretIn(item, at)
	}
	switch {
	case reason != "":
		tracked := !isGits && w.tracks(at.checkout, path)
		lists.SkippedSecret = append(lists.SkippedSecret, format.Skipped{Path: path, Reason: reason, Tracked: tracked})
	case glob != "":
		kept := format.Kept{Path: path, KeepPattern: cmp.Or(keep, template), SecretPattern: glob}
		lists.KeptOverSecret = append(lists.KeptOverSecret, kept)
		return false
	case isGits || keep != "":
		return false
	case (name == ".DS_Store" || name == "Thumbs.db") && !w.tracks(at.checkout, path):
		lists.SkippedNoise = append(lists.SkippedNoise, format.Skipped{Path: path, Reason: "os debris: " + name})
	case w.isPack(path, name) && !w.tracks(at.checkout, path):
		w.skip(item, "earlier pack")
	default:
		return false
	}
	return true
}

// isPack tells our packs, finished or not, from git's, which have the same ending.
func (w *walker) isPack(path, name string) bool {
	const zstdMagic = "\x28\xb5\x2f\xfd"
	return strings.HasSuffix(name, ".pack") && string(w.tree.Head(path, 4)) == zstdMagic
}

func (w *walker) link(item Item) (err error) {
	if item.Target, err = w.tree.Readlink(item.Path); err != nil {
		return err
	}
	lists := &w.Lists
	w.Items = append(w.Items, item)
	lists.Stats.SymlinkCount++
	target := item.Target
	if !filepath.IsAbs(target) {
		target = filepath.Join(w.Root, filepath.Dir(item.Path), target)
	}
	switch glob := w.rules.quietLinks.Match(item.Path); {
	case glob != "":
		if !slices.Contains(lists.NoLinkReportApplied, glob) {
			lists.NoLinkReportApplied = append(lists.NoLinkReportApplied, glob)
		}
	case IsSummarised(item.Path):
		if lists.ClaudeLinks == nil {
			lists.ClaudeLinks = &format.LinkSummary{SharedRoot: filepath.Dir(target)}
		}
		lists.ClaudeLinks.Count++
		for shared := &lists.ClaudeLinks.SharedRoot; !roots.Within(*shared, target); {
			*shared = filepath.Dir(*shared)
		}
	default:
		lists.Symlinks = append(
			lists.Symlinks,
			format.Symlink{Path: item.Path, Target: item.Target, OutsideRoot: !roots.Within(w.Root, roots.Real(target))},
		)
	}
	return nil
}

// IsSummarised reports whether a link at path is counted, and not listed.
func IsSummarised(path string) bool { return strings.HasPrefix(path, ".claude/") }

func (w *walker) skip(item Item, reason string) {
	w.Lists.SkippedOther = append(w.Lists.SkippedOther, format.Skipped{Path: item.Path, Reason: reason})
}

func (w *walker) warn(text string, args ...any) {
	w.Lists.Warnings = append(w.Lists.Warnings, fmt.Sprintf(text, args...))
}
