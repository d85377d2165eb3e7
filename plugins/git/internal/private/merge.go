package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/gitconfig"
	"github.com/lds/lds/plugins/git/internal/gitindex"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// A Report tells what merges have done.
type Report struct {
	// Remarks are sentences for the agent.
	Remarks []string
	// Refused means that something which git has reported as done is not done in the real repository.
	Refused bool
	// Changes are those made to the real repositories.
	Changes []gitstep.Change

	// unfinished means that the next merge has something to do.
	unfinished bool
}

// Unfinished reports whether the next merge has something to do.
func (r *Report) Unfinished() bool { return r.unfinished }

func (r *Report) remark(format string, args ...any) {
	if remark := fmt.Sprintf(format, args...); !slices.Contains(r.Remarks, remark) {
		r.Remarks = append(r.Remarks, remark)
	}
}

func (r *Report) refuse(format string, args ...any) {
	r.Refused = true
	r.remark(format, args...)
}

// A merge is one meeting of a mirror's two sides.
type merge struct {
	*mirror
	*Report
	ctx    context.Context
	w      *workspace.Workspace
	root   *os.Root
	moment Moment
	// isNew marks a repository that the agent has just made, in which all is its own.
	isNew bool

	// actual and mine are what all checkouts share, and realOwn and myOwn have this checkout's HEAD and index.
	actual, realOwn, mine, myOwn tree
	config                       *gitconfig.Config
	idSize                       int

	// realRefs is kept up to date as the merge changes it.
	realRefs, myRefs map[string]string
	// fetched are commits that a remote has, and that no real ref leads to yet. They are not the agent's.
	fetched []string
	// received has the kind of each loose object that this merge has brought in.
	received map[string]string
	change   gitstep.Change
	guard    *guard
	// agreedMore says that the agreement must be saved.
	agreedMore bool
}

func (f *Folder) newMerge(
	ctx context.Context,
	s *sdk.Session,
	m *mirror,
	root *os.Root,
	seen sightings,
	r *Report,
) *merge {
	actual := tree{fs: trusted(m.CommonDir), base: m.CommonDir, seen: seen}
	private := tree{fs: root, base: f.Dir(), seen: seen}
	own, _ := filepath.Rel(m.CommonDir, m.GitDir)
	return &merge{
		mirror:   m,
		Report:   r,
		ctx:      ctx,
		root:     root,
		w:        &workspace.Workspace{Repo: git.Open(s, m.Checkout), Session: s, Claims: claims.Open(s, m.Checkout)},
		actual:   actual,
		realOwn:  actual.sub(own),
		mine:     private.sub(f.inside(m.CommonDir)),
		myOwn:    private.sub(f.inside(m.GitDir)),
		received: map[string]string{},
		change:   gitstep.Change{Checkout: m.Path},
	}
}

func (m *merge) git(stdin string, args ...string) (string, error) {
	return m.w.Plain(m.ctx, stdin, args...)
}

func (m *merge) readConfig() (err error) {
	if m.config, err = m.w.Config(m.ctx); err != nil {
		return err
	}
	for _, file := range m.config.Files {
		m.actual.seen.note(file)
	}
	m.idSize = idSizeOf(m.config.Get("extensions.objectformat"))
	return nil
}

func idSizeOf(format string) int {
	if format == "sha256" {
		return 32
	}
	return 20
}

// leave reports whether something that cannot be merged now is to be left for a later merge.
func (m *merge) leave() bool {
	m.unfinished = m.unfinished || m.moment == During
	return m.moment == During
}

func (m *merge) run() (err error) {
	if err := m.readConfig(); err != nil {
		return err
	}
	defer func() {
		if !m.change.IsEmpty() {
			m.Changes = append(m.Changes, m.change)
		}
		if m.agreedMore {
			err = errors.Join(err, m.save())
		}
	}()
	if !m.load() {
		return m.build()
	}
	if m.moment == Alone {
		m.removeLocks()
	} else if m.myOwn.has("index.lock") {
		m.unfinished = true
		return nil
	}
	// Refs are read before the index, and written after it. So no commit can start from an index older than its parent.
	m.myRefs, err = m.readRefFiles(m.mine, m.myOwn, &m.myPacked)
	myStash, myState := readStash(m.mine, m.idSize), readState(m.myOwn)
	if err == nil {
		err = m.readMyIndex()
	}
	if err == nil && !m.isNew && !m.mine.has(alternatesName) {
		err = errors.New("its objects are gone")
	}
	if err != nil {
		return m.rebuild(err)
	}
	if err := m.receiveObjects(); err != nil {
		return err
	}
	return m.exchange(myStash, myState)
}

// exchange merges each part of two sides that are both sound.
func (m *merge) exchange(myStash []stashEntry, myState state) (err error) {
	if m.realRefs, err = m.readRealRefs(); err != nil {
		return err
	}
	m.resume()
	moves, err := m.judgeRefs()
	if err != nil {
		return err
	}
	switch err := m.mergeIndex(moves); {
	case errors.Is(err, errLocked):
		return m.waitForLock(moves)
	case err != nil:
		return err
	}
	if err := m.noteIntent(moves); err != nil {
		return err
	}
	saved := make(chan error, 1)
	go func() { saved <- m.saveBaseIndex() }() // while git moves the refs
	if err := errors.Join(m.applyMoves(moves), <-saved); err != nil {
		return err
	}
	return errors.Join(
		m.sendRefs(moves),
		m.mergeStash(myStash),
		m.mergeState(myState),
		m.mergeConfig(),
		m.copyFiles(),
		m.shareHooks(),
	)
}

// waitForLock leaves everything for a later merge, as the index cannot be merged now.
func (m *merge) waitForLock(moves []*move) error {
	m.unfinished = true
	if m.moment == During || !m.realIndexIsLocked() {
		return nil
	}
	m.refuse("another git holds %s, as when a person is writing a commit message. What you did to git is not in the "+
		"real repository yet, and will be after your next command once that is free", m.realIndexPath()+".lock")
	return m.keepTips(moves)
}

// build makes the private side from the real one.
func (m *merge) build() (err error) {
	m.agreed, m.agreedMore = newAgreement(), true
	m.myIndex, m.baseIndex, m.myPacked = index{}, index{}, packedRefs{}
	if err := m.clear(); err != nil {
		return err
	}
	if m.realRefs, err = m.readRealRefs(); err != nil {
		return err
	}
	if err := errors.Join(m.copyIndex(), m.copyRefs(), m.mergeStash(nil), m.mergeState(nil)); err != nil {
		return err
	}
	return errors.Join(m.mergeConfig(), m.copyFiles(), m.installHooks(), m.borrowObjects())
}

// clear empties the private side. The folder itself stays, since running programs have it mounted.
func (m *merge) clear() error {
	if info, err := m.root.Lstat(m.mine.name(".")); err == nil && !info.IsDir() {
		return m.root.Remove(m.mine.name("."))
	}
	for _, entry := range m.mine.list(".") {
		name := m.mine.name(entry.Name())
		if m.root.RemoveAll(name) != nil {
			m.openUp(name)
			if err := m.root.RemoveAll(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// openUp gives back the rights that a program has taken from a private folder, and those in it.
func (m *merge) openUp(name string) {
	_ = m.root.Chmod(name, 0o700)
	for _, entry := range (tree{fs: m.root, seen: sightings{}}).list(name) {
		if entry.IsDir() {
			m.openUp(filepath.Join(name, entry.Name()))
		}
	}
}

// rebuild replaces a private side that is damaged. Its new commits are kept, and nothing else is believed.
func (m *merge) rebuild(damage error) (err error) {
	if m.isNew {
		return damage
	}
	if m.leave() {
		return nil
	}
	m.refuse(
		"your private git folder was damaged (%v), so it was made again from the real one, which is unchanged",
		damage,
	)
	return errors.Join(m.receiveObjects(), m.keepTips(m.unmergedTips()), m.build())
}

// unmergedTips returns the private refs that have moved since the last merge.
func (m *merge) unmergedTips() (moves []*move) {
	for _, name := range slices.Sorted(maps.Keys(m.myRefs)) {
		if value := m.myRefs[name]; value != m.agreed.Refs[name] {
			moves = append(moves, &move{name: name, new: value})
		}
	}
	return moves
}

// removeLocks removes those that a git left when it was killed.
func (m *merge) removeLocks() {
	names := m.mine.walk("refs")
	for _, dir := range slices.Compact([]string{".", m.folderOfOwn()}) {
		for _, entry := range m.mine.list(dir) {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	for _, name := range names {
		if strings.HasSuffix(name, ".lock") || name == "packed-refs.new" {
			_ = m.mine.fs.Remove(m.mine.name(name))
		}
	}
}

// folderOfOwn returns the path of the checkout's own folder from the common one.
func (m *merge) folderOfOwn() string { return filepath.Clean(m.realOwn.dir) }

// submodules returns the submodules whose git folders are inside this checkout's.
func (m *merge) submodules() (found []roots.Checkout) {
	if m.submodulePaths == nil {
		m.submodulePaths = []string{}
		for _, e := range m.baseIndex.entries {
			if e.Mode == gitindex.Submodule {
				m.submodulePaths = append(m.submodulePaths, filepath.Join(m.Path, e.Path))
			}
		}
	}
	for _, path := range m.submodulePaths {
		m.actual.seen.note(filepath.Join(path, ".git"))
		c, _ := roots.FindCheckout(path)
		// One that a running command has just cloned has no real side yet, and its private one must be left alone.
		realHead := filepath.Join(c.GitDir, head)
		m.actual.seen.note(realHead)
		if _, err := os.Lstat(realHead); err != nil {
			continue
		}
		isKnown := slices.ContainsFunc(found, func(other roots.Checkout) bool { return other.GitDir == c.GitDir })
		if c.Path == path && roots.Real(path) == path && !c.Linked() && !isKnown &&
			roots.Within(filepath.Join(m.GitDir, "modules"), c.GitDir) {
			found = append(found, c)
		}
	}
	return found
}

func (m *merge) isID(text string) bool {
	return len(text) == 2*m.idSize && isHex(text) && strings.Trim(text, "0") != ""
}

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdef") == "" }
