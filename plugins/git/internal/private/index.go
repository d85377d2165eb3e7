package private

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/plugins/git/internal/gitindex"
	"github.com/lds/lds/sdk/store"
)

// lockPatience is how long the end of a run waits for another git to finish with the real index.
const lockPatience = 2 * time.Second

// An index is what an index file held, when it had that stamp.
type index struct {
	entries []gitindex.Entry
	text    string
	// modified tells git which entries are so new that it must compare their files' content.
	modified time.Time
	stamp    stamp.Stamp
	read     time.Time
}

// refresh reads the file again, unless it is sure to be the same. A missing file is an empty index.
func (x *index) refresh(t tree, name string, idSize int) error {
	now, began := t.seen.note(t.path(name)), time.Now()
	if !x.read.IsZero() && now == x.stamp && !now.ChangedSince(x.read) {
		return nil
	}
	if info, isSame := t.holds(name, x.text); isSame && x.entries != nil {
		x.modified, x.stamp, x.read = info.ModTime(), now, began
		return nil
	}
	text, info, err := t.readWithInfo(name)
	if errors.Is(err, fs.ErrNotExist) {
		*x = index{stamp: now, read: began}
		return nil
	}
	var entries []gitindex.Entry
	if err == nil {
		entries, err = gitindex.Parse(text, idSize)
	}
	if err != nil {
		*x = index{text: text}
		return err
	}
	*x = index{entries: entries, text: text, modified: info.ModTime(), stamp: now, read: began}
	return nil
}

func (m *merge) realIndexPath() string {
	if m.folder.IndexFile != "" && m.GitDir == m.folder.GitDir {
		return m.folder.IndexFile
	}
	return m.realOwn.path("index")
}

func (m *merge) realIndexIsLocked() bool {
	return m.actual.seen.note(m.realIndexPath()+".lock") != stamp.Stamp{}
}

func (m *merge) readMyIndex() error {
	err := m.myIndex.refresh(m.myOwn, "index", m.idSize)
	if errors.Is(err, gitindex.ErrPartial) {
		return errors.New("lds cannot merge a split or a sparse index")
	}
	return err
}

func (m *merge) readRealIndex() error {
	dir, name := filepath.Split(m.realIndexPath())
	err := m.realIndex.refresh(tree{fs: trusted(dir), base: dir, seen: m.actual.seen}, name, m.idSize)
	if !errors.Is(err, gitindex.ErrPartial) {
		return err
	}
	// Git writes a copy of it in full.
	home, text, was := trustedTree(m.folder.home), m.realIndex.text, stamp.Of(m.realIndexPath())
	if err := home.write("whole-index", text, 0o600); err != nil {
		return err
	}
	if info, err := os.Stat(m.realIndexPath()); err == nil {
		_ = os.Chtimes(home.path("whole-index"), time.Time{}, info.ModTime())
	}
	err = m.w.PlainOn(m.ctx, home.path("whole-index"), "-c", "index.sparse=false", "-c", "core.splitIndex=false",
		"update-index", "--no-split-index", "--force-write-index")
	if err = cmp.Or(err, m.realIndex.refresh(home, "whole-index", m.idSize)); err == nil {
		m.realIndex.text, m.realIndex.stamp = text, was
	}
	return err
}

// copyIndex gives a new private side the real index.
func (m *merge) copyIndex() error {
	if err := cmp.Or(m.readRealIndex(), m.loadGuard()); err != nil {
		return err
	}
	entries := m.hideGuarded(slices.Clone(m.realIndex.entries))
	if err := m.myOwn.fs.MkdirAll(m.myOwn.name("."), 0o777); err != nil {
		return err
	}
	if m.realIndex.text != "" {
		if err := m.writeMyIndex(entries); err != nil {
			return err
		}
	}
	return m.agreeOnEntries(m.realIndex.entries)
}

// hideGuarded tells git not to look at hidden files. It would take each for one that has been emptied.
func (m *merge) hideGuarded(entries []gitindex.Entry) []gitindex.Entry {
	for i, e := range entries {
		entries[i].Skipped = e.Skipped || e.Stage == 0 && m.guard.top.Hides(m.Path+"/"+e.Path)
	}
	return entries
}

// agreeOnEntries notes that both sides have these entries.
func (m *merge) agreeOnEntries(entries []gitindex.Entry) error {
	text := gitindex.Encode(entries, m.idSize)
	// What is read back keeps no older file's text in memory.
	entries, err := gitindex.Parse(text, m.idSize)
	m.agreeOnIndex(index{entries: entries, text: text})
	return err
}

func (m *merge) agreeOnIndex(x index) {
	m.baseIndex, m.baseIsUnsaved, m.agreedMore = x, true, true
	m.mergedTexts, m.submodulePaths = [2]string{}, nil
}

// A staging is a path whose entries the agent has changed.
type staging struct {
	path string
	// actual and mine are the entries of each side. Those of mine are as the real index would have them.
	actual, mine []gitindex.Entry
}

// mergeIndex merges the two indexes path by path. It fails with errLocked if a git is writing one of them.
func (m *merge) mergeIndex(moves []*move) error {
	if m.moment == During && m.realIndexIsLocked() {
		return errLocked // a commit's ref may be ahead of its index
	}
	if m.baseIndex.text == "" {
		if err := m.baseIndex.refresh(trustedTree(m.folder.home), m.fileName("index"), m.idSize); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(10 * time.Millisecond) {
		err := m.tryToMergeIndex(moves)
		if !errors.Is(err, errLocked) || m.moment == During || time.Now().After(deadline) || m.ctx.Err() != nil {
			return err
		}
		if m.myOwn.has("index.lock") || stamp.Of(m.myOwn.path("index")) != m.myIndex.stamp {
			return err // the refs were read before an older index
		}
	}
}

func (m *merge) tryToMergeIndex(moves []*move) error {
	if err := m.readRealIndex(); err != nil {
		return err
	}
	if m.myIndex.text != "" && m.mergedTexts == [2]string{m.realIndex.text, m.myIndex.text} && !m.movesCheckout(moves) {
		return nil
	}
	// To git a missing index has every file deleted. That is not believed.
	isLost := m.myIndex.text == "" && len(m.baseIndex.entries) > 0
	if isLost && m.leave() {
		return errLocked
	}
	d := m.compareIndexes(isLost)
	accepted, err := m.vetStagings(d.staged)
	if err != nil {
		return err
	}
	if len(accepted) < len(d.staged) && m.leave() {
		return errLocked
	}
	merged := m.realIndex.entries
	// That is so after most commands, and spares copying every entry.
	takesMine := len(accepted) > 0 && len(accepted) == len(d.staged) && !d.realChanged && !d.hasOwnMarks
	if takesMine {
		merged = m.myIndex.entries
	} else if len(accepted) > 0 {
		merged = applyStagings(merged, accepted)
	}
	if i := slices.IndexFunc(accepted, func(s staging) bool { return s.clashesIn(merged) }); i >= 0 {
		m.refuse("nothing was staged, because %q would be both a file and a folder", accepted[i].path)
		merged, accepted = m.realIndex.entries, nil
	}
	var written index
	if len(accepted) > 0 {
		if written, err = m.writeRealIndex(merged, takesMine); err != nil {
			return err
		}
		m.noteStagings(accepted)
	} else if m.movesCheckout(moves) && m.realIndexIsLocked() {
		return errLocked
	}
	isMineBehind := isLost || d.realChanged || len(accepted) < len(d.staged)
	if isMineBehind {
		if err := m.sendIndex(merged); err != nil {
			return err
		}
	}
	if d.realChanged {
		m.sparsePatterns = ""
	}
	if len(accepted) > 0 {
		m.realIndex = written // so that it need not be parsed again
		m.agreeOnIndex(written)
	} else if d.realChanged {
		err = m.agreeOnEntries(merged)
	}
	if err == nil && !isMineBehind {
		m.mergedTexts = [2]string{m.realIndex.text, m.myIndex.text}
	}
	return err
}

// An indexDifference says how the two indexes have changed since they last agreed.
type indexDifference struct {
	staged      []staging
	realChanged bool
	// hasOwnMarks means that the private index marks an entry in a way that the real one must not take.
	hasOwnMarks bool
}

// compareIndexes finds no staging if the private index is lost.
func (m *merge) compareIndexes(isLost bool) (d indexDifference) {
	lists := entryLists{m.baseIndex.entries, m.realIndex.entries, m.myIndex.entries}
	for lists.skipCommon(); !lists.isEmpty(); lists.skipCommon() {
		path, base, actual, marked := lists.next()
		mine := m.asForReal(marked, actual)
		d.hasOwnMarks = d.hasOwnMarks || !slices.Equal(mine, marked)
		// Where both have changed a path the real entry stays, and the agent still has its file.
		if !same(actual, base) {
			d.realChanged = true
		} else if !same(mine, actual) && !isLost {
			d.staged = append(d.staged, staging{path, actual, mine})
		}
	}
	return d
}

func (s staging) clashesIn(entries []gitindex.Entry) bool {
	return len(s.mine) == 1 && s.mine[0].Stage == 0 && gitindex.Clashes(entries, s.path)
}

// movesCheckout reports whether one of moves is of HEAD or of its branch.
func (m *merge) movesCheckout(moves []*move) bool {
	return slices.ContainsFunc(
		moves,
		func(mv *move) bool { return mv.name == head || m.realRefs[head] == symbolic+mv.name },
	)
}

// entryLists are what is left of three indexes that are read side by side.
type entryLists [3][]gitindex.Entry

func (l *entryLists) isEmpty() bool { return len(l[0])+len(l[1])+len(l[2]) == 0 }

// next takes the first path, and returns the entries that each index has for it.
func (l *entryLists) next() (path string, a, b, c []gitindex.Entry) {
	found := false
	for _, list := range l {
		if len(list) > 0 && (!found || list[0].Path < path) {
			path, found = list[0].Path, true
		}
	}
	var groups entryLists
	for i, list := range l {
		n := 0
		for n < len(list) && list[n].Path == path {
			n++
		}
		groups[i], l[i] = list[:n], list[n:]
	}
	return path, groups[0], groups[1], groups[2]
}

// skipCommon passes over the paths for which all three have one and the same entry.
func (l *entryLists) skipCommon() {
	agree := func(a, b *gitindex.Entry) bool {
		return a.Path == b.Path && a.Content == b.Content && a.Skipped == b.Skipped && a.Assumed == b.Assumed
	}
	n, most := 0, min(len(l[0]), len(l[1]), len(l[2]))
	for n < most && l[0][n].Stage == 0 && agree(&l[0][n], &l[1][n]) && agree(&l[0][n], &l[2][n]) {
		n++
	}
	l[0], l[1], l[2] = l[0][n:], l[1][n:], l[2][n:]
}

func same(a, b []gitindex.Entry) bool {
	return slices.EqualFunc(
		a,
		b,
		func(a, b gitindex.Entry) bool { return a.Content == b.Content && a.Skipped == b.Skipped },
	)
}

// asForReal takes from private entries the marks that would hide a changed file from a person's git.
func (m *merge) asForReal(mine, actual []gitindex.Entry) []gitindex.Entry {
	if len(mine) != 1 {
		return mine
	}
	e := mine[0]
	wasSkipped, wasAssumed := len(actual) == 1 && actual[0].Skipped, len(actual) == 1 && actual[0].Assumed
	if e.Skipped == wasSkipped && e.Assumed == wasAssumed {
		return mine
	}
	// A file that a sparse checkout leaves out is not there.
	e.Skipped, e.Assumed = e.Skipped && (wasSkipped || !m.w.Exists(e.Path)), wasAssumed
	return []gitindex.Entry{e}
}

// vetStagings returns those that the real index may take, and reports the others.
func (m *merge) vetStagings(staged []staging) (accepted []staging, _ error) {
	if len(staged) == 0 {
		return nil, nil
	}
	refuse := func(format string, args ...any) {
		if m.moment != During {
			m.refuse(format, args...)
		}
	}
	if refusal := m.othersOperation(); refusal != "" {
		refuse("nothing was staged, whatever git said, because %s", refusal)
		return nil, nil
	}
	missing, err := m.missingObjects(staged)
	if err = cmp.Or(err, m.loadGuard()); err != nil {
		return nil, err
	}
	for _, s := range staged {
		fault := ""
		for _, e := range s.mine {
			switch id := hex.EncodeToString([]byte(e.ID)); {
			case !e.IsSafe():
				fault = "git must never write such a path"
			case missing[id]:
				fault = "its content is missing"
			case !m.isNew && !e.Intended && m.isGuarded(s.path, e.Mode == gitindex.Link) && !m.isVouchedFor(s.path, id):
				fault = "it is protected or hidden"
			}
		}
		if fault != "" {
			refuse("%q was not staged, because %s", s.path, fault)
			continue
		}
		accepted = append(accepted, s)
	}
	return accepted, nil
}

// missingObjects returns the ids among the staged ones that are no file's content.
func (m *merge) missingObjects(staged []staging) (map[string]bool, error) {
	var ids strings.Builder
	for _, s := range staged {
		for _, e := range s.mine {
			if id := hex.EncodeToString([]byte(e.ID)); m.received[id] != "blob" && e.Mode != gitindex.Submodule && !e.Intended {
				ids.WriteString(id + "\n")
			}
		}
	}
	// A partial clone lacks many, and would fetch each.
	if ids.Len() == 0 || len(m.config.Sections("remote", "promisor")) > 0 {
		return nil, nil
	}
	listing, err := m.git(ids.String(), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	missing := map[string]bool{}
	for line := range strings.Lines(listing) {
		id, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		missing[id] = kind != "blob"
	}
	return missing, err
}

// applyStagings returns entries with the agent's in the place of the real ones. Both are in git's order.
func applyStagings(entries []gitindex.Entry, staged []staging) []gitindex.Entry {
	merged := make([]gitindex.Entry, 0, len(entries)+len(staged))
	for _, s := range staged {
		at, _ := slices.BinarySearchFunc(
			entries,
			s.path,
			func(e gitindex.Entry, path string) int { return strings.Compare(e.Path, path) },
		)
		merged, entries = append(append(merged, entries[:at]...), s.mine...), entries[at+len(s.actual):]
	}
	return append(merged, entries...)
}

// olderTime returns the time for an index that has entries of both sides.
func (m *merge) olderTime() time.Time {
	if actual, mine := m.realIndex.modified, m.myIndex.modified; mine.IsZero() || !actual.IsZero() && actual.Before(mine) {
		return actual
	}
	return m.myIndex.modified
}

// writeRealIndex replaces the real index under git's lock, if it is still the one that was read.
// areMine says that the entries are those of the private index.
func (m *merge) writeRealIndex(entries []gitindex.Entry, areMine bool) (written index, err error) {
	if areMine {
		written = index{entries: entries, text: gitindex.Encode(entries, m.idSize)}
		return written, m.replaceRealIndex(written.text, m.myIndex.modified)
	}
	// Where the sides agree, the private entry has the later look at the file.
	modified, all := m.myIndex.modified, make([]gitindex.Entry, 0, len(entries))
	for lists := (entryLists{entries, m.myIndex.entries}); !lists.isEmpty(); {
		_, merged, mine, _ := lists.next()
		if mine = m.asForReal(mine, merged); same(merged, mine) {
			merged = mine
		} else {
			modified = m.olderTime()
		}
		all = append(all, merged...)
	}
	written.text = gitindex.Encode(all, m.idSize)
	// What is read back keeps no older file's text in memory.
	if written.entries, err = gitindex.Parse(written.text, m.idSize); err != nil {
		return written, err
	}
	return written, m.replaceRealIndex(written.text, modified)
}

// noteStagings adds to the run's step what the real index has taken.
func (m *merge) noteStagings(accepted []staging) {
	for _, s := range accepted {
		if old, now := describe(s.actual), describe(s.mine); !slices.Equal(old, now) && m.folder.IndexFile == "" {
			m.change.Index = append(m.change.Index, gitstep.Staged{Path: []byte(s.path), Old: old, New: now})
		}
	}
}

// replaceRealIndex takes git's lock by a link to a finished file. So the lock is held for
// an instant, and one that a killed process has left can be told from a person's.
func (m *merge) replaceRealIndex(text string, modified time.Time) error {
	path := m.realIndexPath()
	unlock, err := store.Lock(m.ctx, filepath.Join(m.w.Session.StateDir, "git", store.Key(m.GitDir)+".index.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	temp, lock := path+".lds", path+".lock"
	if left, err := os.Lstat(temp); err == nil {
		if held, err := os.Lstat(lock); err == nil && os.SameFile(left, held) {
			_ = os.Remove(lock)
		}
		_ = os.Remove(temp)
	}
	if m.realIndexIsLocked() {
		return errLocked
	}
	defer func() { _ = os.Remove(temp) }()
	if err := cmp.Or(createFile(temp, text), os.Chtimes(temp, time.Time{}, modified)); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(temp, info.Mode())
	}
	if err := linkOrCopy(temp, lock, text); errors.Is(err, fs.ErrExist) {
		return errLocked
	} else if err != nil {
		return err
	}
	isAsRead := stamp.Of(path) == m.realIndex.stamp
	if isAsRead && m.realIndex.stamp.ChangedSince(m.realIndex.read) {
		now, _ := os.ReadFile(path)
		isAsRead = string(now) == m.realIndex.text
	}
	if !isAsRead {
		return errors.Join(errLocked, os.Remove(lock))
	}
	return os.Rename(lock, path)
}

// linkOrCopy makes a new name for a file that holds text, even on a file system that has no hard links.
func linkOrCopy(from, to, text string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	err := createFile(to, text)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Remove(to)
	}
	return err
}

func describe(entries []gitindex.Entry) (lines []string) {
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%06o %x %d", e.Mode, e.ID, e.Stage))
	}
	return lines
}

// sendIndex gives the private index the merged entries. Where it has those already, it keeps its own marks.
func (m *merge) sendIndex(merged []gitindex.Entry) error {
	if err := m.loadGuard(); err != nil {
		return err
	}
	all := make([]gitindex.Entry, 0, len(merged))
	for lists := (entryLists{m.baseIndex.entries, merged, m.myIndex.entries}); !lists.isEmpty(); {
		_, base, merged, mine := lists.next()
		if same(base, merged) && same(m.asForReal(mine, merged), merged) {
			all = append(all, mine...)
		} else {
			all = append(all, m.hideGuarded(slices.Clone(merged))...)
		}
	}
	return m.writeMyIndex(all)
}

func (m *merge) writeMyIndex(entries []gitindex.Entry) error {
	text := gitindex.Encode(entries, m.idSize)
	l, err := m.myOwn.lock("index")
	if err != nil {
		return err
	}
	defer l.release()
	if m.myOwn.read("index") != m.myIndex.text {
		return errLocked
	}
	return l.commit(text, m.olderTime())
}
