package private

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

const (
	whyForeign = "it belongs to another agent that is still running"
	whyTarget  = "work lands there, and an agent that has a worktree moves it only with git_land"
	whyPushed  = "that would drop commits that have been pushed. Make a new commit, or work on a branch of your own"
	whyNotOwn  = "it is not yours"

	// gateLasts is how long the early refusals rely on an answer to whether the project has checks.
	gateLasts = 5 * time.Second
)

// judge gives a move its refusal, if the ref is not the agent's to move in that way.
func (m *merge) judge(mv *move) (err error) {
	if m.isID(mv.old) && !strings.HasPrefix(mv.name, remotes) {
		if mv.loses, err = m.loses(mv); err != nil {
			return err
		}
	}
	branch, isBranch := strings.CutPrefix(mv.name, branches)
	switch {
	case mv.name == head:
		mv.refusal, err = m.judgeHead(mv.new)
	case strings.HasPrefix(mv.new, symbolic), strings.HasPrefix(mv.old, symbolic):
		mv.refusal = "only the user can change a symbolic ref"
	case m.isNew:
	case isBranch:
		mv.refusal, err = m.judgeBranch(branch, mv)
	case strings.HasPrefix(mv.name, remotes):
		if !m.isAsAdvertised(mv) {
			mv.refusal = "it says what the remote has, so only a fetch or a push changes it"
		}
	case strings.HasPrefix(mv.name, tags) && m.w.IsTarget(strings.TrimPrefix(mv.name, tags)) && mv.old == "":
		mv.refusal = "git would take that tag for the branch of the same name"
	case mv.old == "" || m.agreed.Made[mv.name]:
	case !strings.HasPrefix(mv.name, "refs/notes/") || mv.loses:
		mv.refusal = whyNotOwn
	}
	return err
}

// loses reports whether the ref had a commit that it will no longer lead to.
func (m *merge) loses(mv *move) (bool, error) {
	next := mv.new
	if target, ok := strings.CutPrefix(next, symbolic); ok {
		next = m.myRefs[target]
	}
	if mv.name == head && m.countRefsAt(mv.old) > 1 {
		return false, nil
	}
	if !m.isID(next) || strings.HasPrefix(mv.name, tags) {
		return true, nil
	}
	if parent, known := m.guard.parentOf(next); known && parent == mv.old {
		return false, nil
	}
	contains, _ := m.w.Is(m.ctx, "merge-base", "--is-ancestor", mv.old, next) // what is no commit has no ancestor
	return !contains, m.ctx.Err()
}

func (m *merge) countRefsAt(id string) (count int) {
	for _, value := range m.realRefs {
		if value == id {
			count++
		}
	}
	return count
}

// othersOperation says that someone else's merge or rebase is open in the checkout, or returns "".
func (m *merge) othersOperation() string {
	// A hook is a part of the operation that has started it.
	if open := m.w.InProgress(m.ctx); open.Operation != "" && !open.Mine() && m.folder.IndexFile == "" {
		return fmt.Sprintf("a %s that %s began is in progress in this checkout", open.Operation, open.StartedBy)
	}
	return ""
}

func (m *merge) judgeHead(value string) (refusal string, _ error) {
	target, isSymbolic := strings.CutPrefix(value, symbolic)
	branch, isBranch := strings.CutPrefix(target, branches)
	switch {
	case isSymbolic && !isBranch:
		return "it can only be on a branch or a commit", nil
	case isSymbolic:
		if refusal, err := m.whyTaken(branch); refusal != "" || err != nil {
			return branch + " cannot be checked out: " + refusal, err
		}
	default:
		if kind, _ := m.git("", "cat-file", "-t", value); kind != "commit" {
			return "it can only be on a branch or a commit", nil
		}
	}
	return m.othersOperation(), nil
}

// whyTaken says who else has a branch, or returns "".
func (m *merge) whyTaken(branch string) (string, error) {
	claim, err := m.w.Claims.Look(claims.Branch(branch))
	if err != nil || claim.Standing == claims.Foreign {
		return whyForeign, err
	}
	for _, other := range m.All() {
		if other.GitDir != m.GitDir && (other.Branch() == branch || m.w.At(other).DetachedFrom() == branch) {
			return "it is checked out in " + other.Path, nil
		}
	}
	return "", nil
}

// whyFixed says why the agent cannot move a branch at all, or returns "".
func (m *merge) whyFixed(branch string) (string, error) {
	if m.w.IsTarget(branch) && !m.isNew {
		if gated, err := m.isGated(); gated || err != nil {
			return whyTarget, err
		}
	}
	return m.whyTaken(branch)
}

// isGated reports whether the agent can reach the target branch only by landing.
func (m *merge) isGated() (bool, error) {
	if m.Linked() {
		return true, nil
	}
	if !m.isProject() {
		return false, nil
	}
	own, err := m.w.OwnWorktrees()
	if err != nil || len(own) == 0 {
		return false, err
	}
	if time.Since(m.gatedAt) > gateLasts {
		if m.gated, err = m.w.Gated(m.ctx); err != nil {
			return true, err
		}
		m.gatedAt = time.Now()
	}
	return m.gated, nil
}

// isProject reports whether this is the repository of the session's root, and no submodule or other one inside it.
func (m *merge) isProject() bool {
	root, err := workspace.Read(m.w.Session, "")
	return err == nil && root.CommonDir == m.CommonDir
}

func (m *merge) judgeBranch(branch string, mv *move) (refusal string, _ error) {
	if refusal, err := m.whyFixed(branch); refusal != "" || err != nil {
		return refusal, err
	}
	if m.realRefs[head] == symbolic+mv.name || m.w.DetachedFrom() == branch {
		if refusal := m.othersOperation(); refusal != "" {
			return refusal, nil
		}
	}
	claim, err := m.w.Claims.Look(claims.Branch(branch))
	switch {
	case err != nil || !mv.loses || claim.Standing == claims.Mine || mv.new == "" && m.agreed.Made[mv.name]:
		return "", err
	case mv.new == "" || !m.agreed.Made[mv.name] && !m.hasBeenOn(branch):
		return whyNotOwn + ". If it is meant for you, take it with git_adopt", nil
	}
	pushed := m.trackingRefs(branch)
	if len(pushed) == 0 {
		return "", nil
	}
	count := []string{"rev-list", "--count", mv.old, "--not", mv.new}
	dropped, err := m.git("", count...)
	if err != nil {
		return "", err
	}
	if unpushed, err := m.git("", append(count, pushed...)...); unpushed != dropped {
		return whyPushed, err
	}
	return "", nil
}

// hasBeenOn reports whether the agent has had a branch checked out here.
func (m *merge) hasBeenOn(branch string) bool {
	log := m.myOwn.read("logs/HEAD")
	log = log[min(len(log), m.agreed.LogStart):]
	value := symbolic + branches + branch
	return m.myRefs[head] == value || m.agreed.Refs[head] == value ||
		strings.Contains(log, "\tcheckout: moving from "+branch+" to ") ||
		strings.Contains(log, "returning to "+branches+branch+"\n")
}

// trackingRefs returns the real refs that say what the remotes have of a branch.
func (m *merge) trackingRefs(branch string) (found []string) {
	for remote := range m.config.Sections("remote", "url") {
		if name := remotes + remote + "/" + branch; m.isID(m.realRefs[name]) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}

// mayClaim reports whether a new branch becomes the agent's. A copy of one that a remote has does not.
func (m *merge) mayClaim(branch string) bool {
	for remote := range m.config.Sections("remote", "url") {
		name := remotes + remote + "/" + branch
		if m.agreed.Refs[name] != "" || m.myRefs[name] != "" && !m.onlyPushedTo(name) {
			return false
		}
	}
	return !m.w.IsTarget(branch)
}

// remoteOf returns the real remote that a tracking ref is for, or "".
func (m *merge) remoteOf(ref string) (found string) {
	for remote := range m.config.Sections("remote", "url") {
		if strings.HasPrefix(ref, remotes+remote+"/") && len(remote) > len(found) {
			found = remote
		}
	}
	return found
}

// isAsAdvertised reports whether a move of a tracking ref matches what its remote was last heard to have.
func (m *merge) isAsAdvertised(mv *move) bool {
	remote := m.remoteOf(mv.name)
	refs, heard := m.advertised[remote]
	if id, isBranch := refs[branches+strings.TrimPrefix(mv.name, remotes+remote+"/")]; isBranch || !heard {
		return heard && id == mv.new
	}
	return mv.new == "" || slices.Contains(slices.Collect(maps.Values(refs)), mv.new)
}

// PostRules tells the private git which branches it may not move, so that it can refuse at once.
// That is a courtesy. The merge is the guard.
func (f *Folder) PostRules(ctx context.Context, s *sdk.Session) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	root, err := f.openRoot()
	if err != nil || len(f.mirrors) == 0 || f.mirrors[0].agreed == nil {
		return err
	}
	defer func() { _ = root.Close() }()
	m := f.newMerge(ctx, s, f.mirrors[0], root, sightings{}, &Report{})
	if err := m.readConfig(); err != nil {
		return err
	}
	m.realRefs = m.agreed.Refs
	rules, err := m.rules()
	if err != nil || rules == m.mine.read(rulesName) {
		return err
	}
	const hook = "hooks/reference-transaction"
	if own := m.mine.read(hook); own == "" {
		err = m.mine.write(hook, refusingHook, 0o777)
	}
	if err != nil {
		return err
	}
	return m.mine.write(rulesName, rules, 0o666)
}

// rules returns a line for each branch that is restricted: its ref, a ref whose commits it must keep or "-", and why.
func (m *merge) rules() (string, error) {
	owners, err := m.w.Owners()
	if err != nil {
		return "", err
	}
	var lines []string
	for item, standing := range owners {
		if item == claims.Branch(item.Name) && standing == claims.Foreign {
			lines = append(lines, branches+item.Name+" - "+whyForeign+"\n")
		}
	}
	gated, err := m.isGated()
	for _, target := range []string{"main", "master", m.w.MainBranch()} {
		if gated && m.realRefs[branches+target] != "" {
			lines = append(lines, branches+target+" - "+whyTarget+"\n")
		}
	}
	branch, isOnBranch := strings.CutPrefix(m.realRefs[head], symbolic+branches)
	if isOnBranch && owners[claims.Branch(branch)] == claims.Free {
		for _, pushed := range m.trackingRefs(branch) {
			lines = append(lines, branches+branch+" "+pushed+" "+whyPushed+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), ""), err
}

const rulesName = "lds/rules"

// refusingHook is the private git's reference-transaction hook.
const refusingHook = `#!/bin/sh
# lds put this here, to say at once what it would refuse when the command has ended.
[ "$1" = prepared ] || exit 0
folder=${0%/hooks/*}
[ -s "$folder/` + rulesName + `" ] || exit 0

# A merge or a reset has set ORIG_HEAD, and has changed the index and the files already. A commit, which sets
# GIT_AUTHOR_DATE, has not: its files are the agent's work.
take_back() {
	[ -z "$GIT_AUTHOR_DATE" ] && [ "$(git symbolic-ref --quiet HEAD)" = "$1" ] &&
		[ "$(git rev-parse --quiet --verify ORIG_HEAD)" = "$(git rev-parse --quiet --verify "$1")" ] || return
	git update-index -q --refresh
	git read-tree -m -u "$2" "$1" || git read-tree -m -i "$2" "$1" || return
	git merge --quit
} </dev/null >/dev/null 2>&1

while read -r _ new ref; do
	while read -r name pushed why; do
		[ "$ref" = "$name" ] || continue
		case $new in
		*[!0]*)
			[ "$pushed" != - ] && git merge-base --is-ancestor "$ref" "$new" && continue
			[ "$new" = "$(git rev-parse --quiet --verify "$ref")" ] && continue
			if [ "$pushed" != - ]; then
				shared=$(git merge-base "$ref" "$pushed") || continue
				git merge-base --is-ancestor "$shared" "$new" && continue
			fi
			;;
		*) # Packing refs deletes their files without this lock.
			[ "$pushed" = - ] && [ -e "$folder/packed-refs.lock" ] || continue ;;
		esac
		echo "lds: ${ref#refs/heads/} cannot be moved, because $why" >&2
		case $new in *[!0]*) take_back "$ref" "$new" || echo "lds: your commit is $new" >&2 ;; esac
		exit 1
	done <"$folder/` + rulesName + `"
done
exit 0
`
