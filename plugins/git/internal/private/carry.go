package private

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// These files, in a checkout's private folder, are shared with the script that stands in front of git. The first has
// the patterns of the guarded files that git tracks. The script makes the second when it has told git to skip files.
const guardedName, skippingName = "lds/guarded", "lds/skipping"

var escapePattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace

// describeGuarded adds the files by which the script has git skip the guarded files.
func (m *merge) describeGuarded(wanted map[string]string) error {
	if m.config.IsOn("core.sparsecheckout") || m.folder.IndexFile != "" {
		return nil
	}
	if m.sparsePatterns == "" || m.guardedAmong != len(m.baseIndex.entries) {
		if err := m.findGuarded(); err != nil {
			return err
		}
	}
	own := m.folderOfOwn()
	wanted[filepath.Join(own, guardedName)] = strings.Join(m.guardedPatterns, "")
	wanted[filepath.Join(own, "info/sparse-checkout")] = m.sparsePatterns
	return nil
}

func (m *merge) findGuarded() error {
	if err := m.loadGuard(); err != nil {
		return err
	}
	m.guardedPatterns, m.guardedAmong = nil, len(m.baseIndex.entries)
	for _, e := range m.baseIndex.entries {
		// Git would stop skipping those that a person has told it to.
		if e.Skipped || m.isGuarded(e.Path, false) {
			m.guardedPatterns = append(m.guardedPatterns, patternOf(e.Path))
		}
	}
	// Of the lines that match a file, the last counts. The globs take in one that comes with another commit.
	lines := []string{SparsePatterns(m.guard.rules)}
	for _, path := range m.guard.granted {
		if rel, isInside := strings.CutPrefix(path, m.Path+"/"); isInside {
			lines = append(lines, patternOf(rel))
		}
	}
	for _, pattern := range m.guardedPatterns {
		lines = append(lines, "!"+pattern)
	}
	m.sparsePatterns = strings.Join(lines, "")
	return nil
}

// SparsePatterns returns the text of a sparse-checkout file that leaves out what the rules' globs protect.
func SparsePatterns(rules files.Rules) string {
	lines := []string{"/*\n"}
	for _, glob := range rules.Protect {
		lines = append(lines, "!"+glob+"\n")
	}
	for _, glob := range rules.Unprotect {
		lines = append(lines, glob+"\n")
	}
	return strings.Join(lines, "")
}

// patternOf returns the line of an ignore file that matches one path.
func patternOf(path string) string { return "/" + escapePattern(path) + "\n" }

// CarryProtected writes the guarded files that a run's git could not, when it went to a commit where they differ.
// Content that the target branch has never had needs a person's yes.
func (f *Folder) CarryProtected(
	ctx context.Context,
	s *sdk.Session,
	changes []gitstep.Change,
) (report Report, err error) {
	for _, checkout := range f.Checkouts() {
		var done gitstep.Change
		if i := slices.IndexFunc(changes, func(c gitstep.Change) bool { return c.Checkout == checkout.Path }); i >= 0 {
			done = changes[i]
		}
		_, unmarked := os.Lstat(filepath.Join(f.PathOf(checkout.GitDir), skippingName))
		if unmarked == nil || len(done.Refs) > 0 && len(done.Index) > 0 {
			err = errors.Join(
				err,
				f.with(ctx, s, checkout, &report, func(m *merge) error { return m.carryAll(done, unmarked == nil) }),
			)
		}
	}
	return report, err
}

func (m *merge) carryAll(done gitstep.Change, skipped bool) error {
	// With no help from the script, these two leave the files alone, or fail. A switch only warns.
	reason := m.myReason(head)
	if !skipped && (strings.HasPrefix(reason, "reset") || strings.HasPrefix(reason, "commit")) {
		return nil
	}
	if err := m.loadGuard(); err != nil {
		return err
	}
	for _, entry := range done.Index {
		path := string(entry.Path)
		isLeft := m.isGuarded(path, false) || skipped && slices.Contains(m.guardedPatterns, patternOf(path))
		if isLeft && len(entry.Old) < 2 && len(entry.New) < 2 {
			m.carry(path, wordsOf(entry.Old), wordsOf(entry.New))
		}
	}
	m.Changes = append(m.Changes, m.change)
	if !skipped || m.readMyIndex() != nil {
		return nil
	}
	// A file that was not carried stays skipped, or the agent's next commit would take its old content.
	entries := slices.Clone(m.myIndex.entries)
	for i, e := range entries {
		isProtected := e.Skipped && m.isGuarded(e.Path, false) && !m.guard.top.Hides(m.Path+"/"+e.Path)
		if isProtected && m.fileIs(e.Path, hex.EncodeToString([]byte(e.ID))) {
			entries[i].Skipped = false
		}
	}
	if !slices.Equal(entries, m.myIndex.entries) {
		if m.writeMyIndex(entries) != nil {
			return nil // the next run's end tries again
		}
		m.unfinished = true
	}
	m.myOwn.remove(skippingName, 1)
	return nil
}

// wordsOf returns the mode and the id of the one entry, or empty words if there is none.
func wordsOf(entries []string) []string {
	if len(entries) == 0 {
		return []string{"", ""}
	}
	return strings.Fields(entries[0])
}

func (m *merge) carry(path string, old, next []string) {
	if !m.fileIs(path, old[1]) || m.fileIs(path, next[1]) {
		return
	}
	file := filepath.Join(m.Path, path)
	err := m.mayCarry(path, next[1])
	if err == nil && (roots.Real(file) != file || next[0] != "" && !strings.HasPrefix(next[0], "100")) {
		err = sdk.Errorf(sdk.CodePathNotAllowed, "only the user can change a link there")
	}
	change := gitstep.File{Path: file, Old: gitstep.ReadContent(file)}
	if err == nil && next[1] != "" {
		change.New = &gitstep.Content{Mode: 0o644, Modified: time.Now()}
		if next[0] == "100755" {
			change.New.Mode = os.FileMode(0o755)
		}
		change.New.Data, err = m.w.Filtered(m.ctx, path, next[1])
	}
	if err == nil {
		err = gitstep.Change{Checkout: m.Path, Files: []gitstep.File{change}}.Apply(m.ctx, m.w.Session)
	}
	if err != nil {
		m.refuse("%q is protected, so git could not change it, and it is still as it was in the commit that you left: %s. "+
			"Going back to that commit makes the checkout whole again", path, oneLine(err))
		return
	}
	m.change.Files = append(m.change.Files, change)
	m.remark("%q is protected, so lds has written it for git, now that the command has ended",
		strings.TrimPrefix(file, m.folder.Path+"/"))
}

// mayCarry returns nil if the target branch, here or on a remote, has had that object at path, or a person allows it.
func (m *merge) mayCarry(path, id string) error {
	targets := []string{"main", "master"}
	if m.config.IsOn(madeByAgentKey) {
		targets = nil
	}
	for _, target := range targets {
		tips := []string{"--glob=refs/remotes/*/" + target, "--glob=refs/[h]eads/" + target}
		if m.isID(id) && m.historyHas(path, id, tips...) {
			return nil
		}
		if id != "" {
			continue
		}
		// The file may go if the target's own history has a time without it.
		base, _ := m.git("", "merge-base", head, branches+target)
		if listed, err := m.git("", "ls-tree", base, "--", path); m.isID(base) && err == nil && listed == "" {
			return nil
		}
	}
	file := filepath.Join(m.Path, path)
	return requests.Ask(
		m.ctx,
		m.w.Session,
		requests.Request{Kind: requests.Protected, Subject: file, Text: "change " + file},
	)
}
