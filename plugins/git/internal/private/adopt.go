package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/gitindex"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// madeByAgentKey, in a real config, marks a repository whose history began as an agent's, and so vouches for no file.
const madeByAgentKey = "lds.madebyagent"

// Adopt makes a real repository at top out of the git folder made, which a run had made there. That becomes the
// agent's private folder for it. lenders are the folders of the run, from which a clone may borrow objects.
func Adopt(
	ctx context.Context,
	s *sdk.Session,
	top, made string,
	view View,
	lenders []*Folder,
) (*Folder, Report, error) {
	var report Report
	gitDir := filepath.Join(top, ".git")
	f := Open(s, roots.Checkout{Path: top, GitDir: gitDir, CommonDir: gitDir}, view, "")
	if err := errors.Join(f.Remove(), os.MkdirAll(f.home, 0o700), os.Rename(made, f.Dir())); err != nil {
		return nil, report, err
	}
	root, unlock, err := f.open(ctx, s)
	if err == nil {
		err = f.newMerge(ctx, s, f.mirrorOf(nil, f.Checkout), root, sightings{}, &report).adopt(lenders)
		unlock()
	}
	if err != nil {
		return nil, report, errors.Join(err, os.Rename(f.Dir(), made), f.Remove())
	}
	_, err = f.Merge(ctx, s, Between)
	return f, report, err
}

// adopt makes the real side, which must not exist, from the private one.
func (m *merge) adopt(lenders []*Folder) (err error) {
	mine, err := m.configOfNew()
	if err != nil {
		return err
	}
	isPromisor := func(key string) bool { return strings.HasSuffix(key, ".promisor") }
	format := append(mine["extensions.objectformat"], "sha1")[0]
	switch {
	case mine["extensions.refstorage"] != nil:
		return errors.New("lds cannot read its reftable. Make it with --ref-format=files")
	case format != "sha1" && format != "sha256":
		return errors.New("its objects are of an unknown format")
	case slices.ContainsFunc(slices.Collect(maps.Keys(mine)), isPromisor):
		return errors.New("it is a partial clone. Clone it with no --filter")
	}
	if err := m.initReal(format); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, git.RemoveAll(m.GitDir), os.RemoveAll(filepath.Join(m.Path, ".git")))
		}
	}()
	borrowed, err := m.borrowForReal(lenders)
	_, unmarked := m.git("", "config", madeByAgentKey, "true")
	if err = errors.Join(err, unmarked, m.copyShallow(), m.addRemotes(mine), m.readConfig()); err != nil {
		return err
	}
	m.isNew, m.moment, m.agreed = true, Between, newAgreement()
	if m.agreed.Refs, err = m.readRealRefs(); err != nil {
		return err
	}
	if err := errors.Join(m.skipMissingGuarded(), m.agreeOnEntries(nil), m.save(), m.run()); err != nil {
		return err
	}
	m.Changes = nil // undoing the run takes away the files, and leaves the repository
	if borrowed {
		if _, err := m.git("", "repack", "-a", "-d", "-q"); err != nil {
			return err
		}
		m.actual.remove(alternatesName, 2)
	}
	return m.borrowObjects()
}

// skipMissingGuarded has git skip the protected files that a new checkout was not let keep.
// Otherwise the next commit would delete them.
func (m *merge) skipMissingGuarded() error {
	if m.readMyIndex() != nil {
		return nil // the merge reports that
	}
	if err := m.loadGuard(); err != nil {
		return err
	}
	entries, isMarked := slices.Clone(m.myIndex.entries), false
	for i, e := range entries {
		if m.lacksGuarded(e) {
			entries[i].Skipped, isMarked = true, true
		} else if e.Skipped && m.isGuarded(e.Path, false) && !m.w.Exists(e.Path) {
			m.remark("%q is protected, because it decides what may run, so the clone was made without it", e.Path)
		}
	}
	if !isMarked {
		return nil
	}
	return m.writeMyIndex(entries)
}

// lacksGuarded reports whether git expects a protected file that is not there. loadGuard comes first.
func (m *merge) lacksGuarded(e gitindex.Entry) bool {
	return e.Stage == 0 && !e.Skipped && m.isGuarded(e.Path, false) && !m.w.Exists(e.Path)
}

// plainGit runs git where there is no repository yet.
func (m *merge) plainGit(stdin string, args ...string) (string, error) {
	cmd := proc.Git("/", args...)
	cmd.Stdin, cmd.MaxOutput = strings.NewReader(stdin), maxFile
	result, err := proc.Run(m.ctx, m.w.Session, cmd)
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", errors.New(result.Stderr)
	}
	return result.Stdout, nil
}

func (m *merge) configOfNew() (settings, error) {
	listing, err := m.plainGit(m.mine.read("config"), listConfig...)
	return parseSettings(listing), err
}

func (m *merge) initReal(format string) error {
	gitFile := filepath.Join(m.Path, ".git")
	if err := os.MkdirAll(filepath.Dir(m.GitDir), 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(m.GitDir, 0o777); err != nil {
		return err
	}
	args := []string{"--git-dir=" + m.GitDir, "--work-tree=" + m.Path, "init", "--quiet", "--object-format=" + format}
	if _, err := m.plainGit("", args...); err != nil {
		return errors.Join(err, git.RemoveAll(m.GitDir))
	}
	if gitFile == m.GitDir {
		return nil
	}
	return m.connectSubmodule()
}

// connectSubmodule makes a submodule's files and its real git folder lead to each other.
func (m *merge) connectSubmodule() error {
	toFiles, _ := filepath.Rel(m.GitDir, m.Path)
	toFolder, _ := filepath.Rel(m.Path, m.GitDir)
	if _, err := m.plainGit("", "config", "--file", m.actual.path("config"), "core.worktree", toFiles); err != nil {
		return err
	}
	return createFile(filepath.Join(m.Path, ".git"), "gitdir: "+toFolder+"\n")
}

func createFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// borrowForReal lets the real side borrow what a clone of one of the run's own repositories does.
func (m *merge) borrowForReal(lenders []*Folder) (borrowed bool, _ error) {
	var stores strings.Builder
	wanted := strings.Split(m.mine.read(alternatesName), "\n")
	for _, f := range lenders {
		if store := filepath.Join(f.CommonDir, "objects"); slices.Contains(wanted, f.Seen(store)) {
			stores.WriteString(store + "\n")
		}
	}
	if stores.Len() == 0 {
		return false, nil
	}
	return true, m.actual.write(alternatesName, stores.String(), 0o666)
}

func (m *merge) copyShallow() error {
	ids := strings.Fields(m.mine.read("shallow"))
	if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return !isHex(id) }) {
		return nil
	}
	return m.actual.write("shallow", strings.Join(ids, "\n")+"\n", 0o666)
}

// addRemotes gives the real side the agent's remotes, marked so that lds asks before it logs in to one.
func (m *merge) addRemotes(mine settings) (err error) {
	for key, values := range mine {
		section, name, variable := splitKey(key)
		if section != "remote" || variable != "url" || git.CheckName(name) != nil || !isPlainURL(values[0]) {
			continue
		}
		for variable, value := range map[string]string{
			"url": values[0], "fetch": "+refs/heads/*:" + remotes + name + "/*", workspace.UnconfirmedKey: "true",
		} {
			_, fault := m.git("", "config", "--", "remote."+name+"."+variable, value)
			err = errors.Join(err, fault)
		}
	}
	return err
}

// Holds returns the real path of a folder that a confined program has seen at path, if that is in the private one.
func (f *Folder) Holds(path string) (actual string, ok bool) {
	for _, seen := range []string{f.Dir(), f.CommonDir} {
		if rest, ok := strings.CutPrefix(path, seen+"/"); ok {
			return filepath.Join(f.CommonDir, rest), true
		}
	}
	return "", false
}

// AdoptPart makes a real submodule or worktree at top, for which a run has made the private git folder gitDir.
// lenders are as for Adopt.
func (f *Folder) AdoptPart(
	ctx context.Context, s *sdk.Session, top, gitDir string, lenders []*Folder,
) (report Report, err error) {
	if filepath.Dir(gitDir) == filepath.Join(f.CommonDir, "worktrees") {
		err = f.with(ctx, s, f.Checkout, &report, func(m *merge) error { return m.adoptWorktree(top, gitDir) })
		return report, err
	}
	var parent roots.Checkout
	for _, c := range f.Checkouts() {
		if roots.Within(filepath.Join(c.GitDir, "modules"), filepath.Dir(gitDir)) && roots.Within(c.Path, top) {
			parent = c
		}
	}
	if parent.Path == "" {
		return report, errors.New("it leads to no submodule or worktree of this checkout")
	}
	// One submodule's folder inside another's could be taken for that one's hooks.
	for dir := filepath.Dir(gitDir); dir != parent.GitDir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, head)); err == nil {
			return report, errors.New("its git folder would be inside another submodule's")
		}
	}
	err = f.with(ctx, s, parent, &report, func(outer *merge) error {
		mirror := f.mirrorOf(nil, roots.Checkout{Path: top, GitDir: gitDir, CommonDir: gitDir})
		m := f.newMerge(ctx, s, mirror, outer.root, sightings{}, &report)
		f.mirrors = append(f.mirrors, mirror)
		if m.actual.has(head) {
			return errors.New("that submodule has a git folder already, which the user's `git submodule update` can bring back")
		}
		return m.adopt(lenders)
	})
	return report, err
}

// adoptWorktree makes a real worktree with the HEAD and the index of the private one at gitDir, and claims it.
func (m *merge) adoptWorktree(top, gitDir string) error {
	made := m.mine.sub("worktrees/" + filepath.Base(gitDir))
	value := made.line(head)
	refusal := "lds cannot add one where refs are in a reftable. Use git_worktree_add"
	var err error
	if m.usesReftable() {
		return errors.New(refusal)
	}
	if branch, ok := strings.CutPrefix(value, symbolic+branches); ok && m.isValue(value) && branch != m.Branch() {
		refusal, err = m.whyTaken(branch)
	} else if refusal = "its HEAD is damaged"; m.isID(value) {
		refusal, err = m.vet(value)
	}
	if refusal != "" || err != nil {
		return errors.Join(errors.New(refusal), err)
	}
	err = errors.Join(m.w.Claims.Take(m.ctx, claims.Worktree(top)), os.MkdirAll(filepath.Dir(gitDir), 0o777))
	if err != nil {
		return err
	}
	realDir := gitDir
	for n := 1; errors.Is(os.Mkdir(realDir, 0o777), os.ErrExist); n++ {
		realDir = gitDir + strconv.Itoa(n)
	}
	actual := trustedTree(realDir)
	err = errors.Join(
		actual.write(head, value+"\n", 0o666),
		actual.write("commondir", "../..\n", 0o666),
		actual.write(
			"gitdir",
			filepath.Join(top, ".git")+"\n",
			0o666,
		),
		createFile(filepath.Join(top, ".git"), "gitdir: "+realDir+"\n"),
	)
	if err != nil {
		return errors.Join(err, git.RemoveAll(realDir))
	}
	inner := m.folder.newMerge(
		m.ctx,
		m.w.Session,
		m.folder.mirrorOf(
			nil,
			roots.Checkout{Path: top, GitDir: realDir, CommonDir: m.CommonDir},
		),
		m.root,
		sightings{},
		m.Report,
	)
	inner.myOwn, inner.moment = made, Between
	if err := errors.Join(inner.readConfig(), inner.readMyIndex(), inner.agreeOnEntries(nil)); err != nil {
		return err
	}
	if err := inner.mergeIndex(nil); err != nil {
		return fmt.Errorf("its index could not be copied: %w", err)
	}
	if err := inner.loadGuard(); err != nil {
		return err
	}
	for _, e := range inner.myIndex.entries {
		if inner.lacksGuarded(e) {
			inner.carry(e.Path, wordsOf(nil), wordsOf(describe([]gitindex.Entry{e})))
		}
	}
	m.Changes = append(m.Changes, gitstep.Change{Checkout: m.Path, Files: inner.change.Files})
	m.remark("%s is a worktree of its own now. Commands see it when its path is their working_dir", top)
	return m.root.RemoveAll(made.dir)
}
