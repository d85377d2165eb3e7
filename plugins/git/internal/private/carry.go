package private

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// CarryProtected writes the protected files that a run's git could not, when it went to a commit where they differ.
// Git says so, and may still exit with 0. Content that the target branch has never had needs a person's yes.
func (f *Folder) CarryProtected(ctx context.Context, s *sdk.Session, done gitstep.Change) (report Report, err error) {
	if len(done.Refs) == 0 || len(done.Index) == 0 || done.Checkout != f.Path {
		return report, nil
	}
	err = f.with(ctx, s, f.Checkout, &report, func(m *merge) error {
		if reason := m.myReason(head); strings.HasPrefix(reason, "reset") || strings.HasPrefix(reason, "commit") {
			return nil // those leave the files alone, or fail
		}
		if err := m.loadGuard(); err != nil {
			return err
		}
		for _, entry := range done.Index {
			if len(entry.Old) < 2 && len(entry.New) < 2 && m.guard.protection.Guards(m.Path+"/"+string(entry.Path), false) {
				m.carry(string(entry.Path), wordsOf(entry.Old), wordsOf(entry.New))
			}
		}
		report.Changes = append(report.Changes, m.change)
		return nil
	})
	return report, err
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
	m.remark("%q is protected, so git could not change it. lds has now done that for it", path)
}

// mayCarry returns nil if the target branch, here or on a remote, has had that object at path, or a person allows it.
func (m *merge) mayCarry(path, id string) error {
	for _, target := range []string{"main", "master"} {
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
	return requests.Ask(m.ctx, m.w.Session, requests.Request{Kind: requests.Protected, Subject: file, Text: "change " + file})
}
