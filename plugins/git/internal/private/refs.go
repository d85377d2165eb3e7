package private

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/claims"
)

// singleMoves is how many refs get a log message of their own. More are moved together.
const singleMoves = 4

// A move is a change that the agent has made to a ref. An empty value means that there is no such ref.
type move struct {
	name, old, new string
	// loses says that old has commits that new lacks.
	loses bool
	// refusal says why the real ref does not follow, and waits that it is too soon to tell.
	refusal string
	waits   bool
}

func (mv *move) isAllowed() bool { return mv.refusal == "" && !mv.waits }

// judgeRefs returns the agent's changes to refs, each with its verdict.
func (m *merge) judgeRefs() (moves []*move, _ error) {
	consider := func(name string) {
		base, mine, actual := m.agreed.Refs[name], m.myRefs[name], m.realRefs[name]
		if mine != base && mine != actual && mine != garbled && !m.staysPrivate(name, mine) {
			moves = append(moves, &move{name: name, old: actual, new: mine})
		}
	}
	for name := range m.myRefs {
		consider(name)
	}
	for name := range m.agreed.Refs {
		if m.myRefs[name] == "" {
			consider(name)
		}
	}
	slices.SortFunc(moves, func(a, b *move) int { return strings.Compare(a.name, b.name) })
	if err := m.vetMoves(moves); err != nil {
		return nil, err
	}
	for _, mv := range moves {
		switch {
		case mv.new == "" && m.leave(): // the whole folder may be on its way out
			mv.waits = true
		case mv.refusal != "":
		case mv.old != m.agreed.Refs[mv.name]:
			mv.refusal = "someone else has moved it meanwhile"
		default:
			if err := m.judge(mv); err != nil {
				return nil, err
			}
		}
		mv.waits = mv.waits || mv.refusal != "" && m.leave()
	}
	return moves, nil
}

// staysPrivate reports whether a ref that the agent has set is of no concern to the real repository.
func (m *merge) staysPrivate(name, value string) bool {
	if name == head || m.agreed.Refs[name] != "" || m.realRefs[name] != "" {
		return false
	}
	if strings.HasPrefix(name, remotes) {
		return m.remoteOf(name) == "" || !m.isID(value)
	}
	isMerged := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return !slices.ContainsFunc([]string{branches, tags, "refs/notes/"}, isMerged)
}

// vetMoves refuses the moves to commits that are incomplete, or that change a protected file.
func (m *merge) vetMoves(moves []*move) error {
	var ids []string
	for _, mv := range moves {
		if m.isID(mv.new) {
			ids = append(ids, mv.new)
		}
	}
	advertised := map[string]bool{}
	for _, refs := range m.advertised {
		for _, id := range refs {
			advertised[id] = true
		}
	}
	m.fetched = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !advertised[id] })
	fault, err := m.vet(ids...)
	for _, mv := range moves {
		if fault != "" && err == nil && m.isID(mv.new) {
			mv.refusal, err = m.vet(mv.new)
		}
	}
	return err
}

// applyMoves makes the real refs follow the moves that are allowed.
func (m *merge) applyMoves(moves []*move) error {
	var deleted, set []*move
	var ofHead *move
	var made []claims.Item
	for _, mv := range moves {
		branch, isBranch := strings.CutPrefix(mv.name, branches)
		switch {
		case !mv.isAllowed():
			continue
		case mv.name == head:
			ofHead = mv
		case mv.new == "":
			deleted = append(deleted, mv)
		default:
			set = append(set, mv)
		}
		if isBranch && mv.old == "" && m.mayClaim(branch) {
			made = append(made, claims.Branch(branch))
		}
	}
	if len(made) > 0 {
		if err := m.w.Claims.Take(m.ctx, made...); err != nil {
			return err
		}
	}
	// A new name may need the place of an old one, which one transaction cannot give it.
	m.updateRefs(deleted)
	m.updateRefs(set)
	if ofHead != nil {
		m.moveHead(ofHead)
	}
	for _, mv := range moves {
		if mv.waits = mv.waits || mv.refusal != "" && m.leave(); mv.isAllowed() {
			m.noteMove(mv)
		}
	}
	return m.reportRefusals(moves)
}

func (m *merge) updateRefs(moves []*move) {
	if len(moves) > singleMoves && m.transact(moves) == nil {
		return
	}
	for _, mv := range moves {
		if err := m.transact([]*move{mv}); err != nil {
			mv.refusal = oneLine(err)
		}
	}
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// transact moves all the refs or none, each only from its old value.
func (m *merge) transact(moves []*move) error {
	var script strings.Builder
	saved := map[string]bool{}
	for _, mv := range moves {
		if mv.loses && !saved[mv.old] {
			saved[mv.old] = true
			fmt.Fprintf(&script, "update %s %s\n", gitstep.SavedName(mv.old), mv.old)
		}
		switch {
		case mv.new == "":
			fmt.Fprintf(&script, "delete %s %s\n", mv.name, mv.old)
		case mv.old == "":
			fmt.Fprintf(&script, "create %s %s\n", mv.name, mv.new)
		default:
			fmt.Fprintf(&script, "update %s %s %s\n", mv.name, mv.new, mv.old)
		}
	}
	_, err := m.git(script.String(), "update-ref", "--no-deref", "-m", m.myReason(moves[0].name), "--stdin")
	return err
}

func (m *merge) moveHead(mv *move) {
	var err error
	if mv.loses {
		_, err = m.keep(mv.old)
	}
	if target, ok := strings.CutPrefix(mv.new, symbolic); ok && err == nil {
		_, err = m.git("", "symbolic-ref", "-m", m.myReason(head), head, target)
	} else if err == nil {
		_, err = m.git("", "update-ref", "--no-deref", "-m", m.myReason(head), head, mv.new)
	}
	if err != nil {
		mv.refusal = oneLine(err)
	}
}

// noteMove records a move that the real ref has followed.
func (m *merge) noteMove(mv *move) {
	setOrDelete(m.realRefs, mv.name, mv.new)
	m.agree(mv.name, mv.new)
	if mv.old == "" {
		m.agreed.Made[mv.name] = true
	}
	if mv.new == "" {
		delete(m.agreed.Made, mv.name)
		if branch, ok := strings.CutPrefix(mv.name, branches); ok {
			_ = m.w.Claims.Drop(m.ctx, claims.Branch(branch)) // a claim on nothing does no harm
		}
	}
	// Undoing a run cannot take back what a remote has.
	if !strings.HasPrefix(mv.name, remotes) {
		m.change.Refs = append(m.change.Refs, gitstep.Ref{Name: mv.name, Old: mv.old, New: mv.new})
	}
}

func (m *merge) agree(name, value string) {
	setOrDelete(m.agreed.Refs, name, value)
	m.agreedMore = true
}

func setOrDelete(values map[string]string, name, value string) {
	if values[name] = value; value == "" {
		delete(values, name)
	}
}

func (m *merge) reportRefusals(moves []*move) error {
	for _, mv := range moves {
		if mv.refusal == "" || mv.waits {
			continue
		}
		what, kept := "moved", ""
		if mv.old == "" {
			what = "made"
		} else if mv.new == "" {
			what = "deleted"
		}
		if ref, err := m.keepIfWhole(mv.new); err != nil {
			return err
		} else if ref != "" {
			kept = fmt.Sprintf(". Your commit %s is kept as %s", git.Short(mv.new), ref)
		}
		isMerge := strings.HasPrefix(m.myReason(mv.name), "merge") || strings.HasPrefix(m.myReason(mv.name), "pull")
		if isMerge && m.realRefs[head] == symbolic+mv.name && m.isID(mv.new) {
			kept += fmt.Sprintf(". Its changes are still staged; `git read-tree -m -u %s HEAD` takes them out of the files",
				git.Short(mv.new))
		}
		m.refuse("%s was not %s, whatever git said, because %s%s", shortName(mv.name), what, mv.refusal, kept)
	}
	return nil
}

func shortName(ref string) string { return strings.TrimPrefix(ref, branches) }

// keepTips keeps the commits of moves that cannot be judged.
func (m *merge) keepTips(moves []*move) error {
	for _, mv := range moves {
		if ref, err := m.keepIfWhole(mv.new); err != nil {
			return err
		} else if ref != "" {
			m.remark("your commit %s of %s is kept as %s", git.Short(mv.new), shortName(mv.name), ref)
		}
	}
	return nil
}

// keepIfWhole keeps an object that no real ref leads to. It returns "" if there is no need, or a part is missing.
func (m *merge) keepIfWhole(id string) (ref string, _ error) {
	if !m.isID(id) {
		return "", nil
	}
	listing, err := m.git(id+"\n", "rev-list", "--objects", "--missing=allow-promisor", "--stdin", "--not",
		"--exclude=refs/lds/*", "--all")
	if err != nil || listing == "" {
		return "", m.ctx.Err()
	}
	return m.keep(id)
}

func (m *merge) keep(id string) (ref string, err error) {
	ref, err = m.git("", "for-each-ref", "--count=1", "--format=%(refname)", "--points-at="+id, gitstep.SavedPrefix)
	if ref != "" {
		return ref, err
	}
	ref = gitstep.SavedName(id)
	_, err = m.git("", "update-ref", ref, id)
	return ref, err
}

// sendRefs makes the private refs what the real ones are, but for those that wait or stay private.
func (m *merge) sendRefs(moves []*move) (err error) {
	if len(moves) > 0 {
		// It now has the refs that keep commits, which the agent may want to look at.
		if m.realRefs, err = m.readRealRefs(); err != nil {
			return err
		}
	}
	differs := map[string]bool{}
	for _, refs := range []map[string]string{m.myRefs, m.realRefs, m.agreed.Refs} {
		for name := range refs {
			if actual := m.realRefs[name]; actual != m.myRefs[name] || actual != m.agreed.Refs[name] {
				differs[name] = true
			}
		}
	}
	for _, mv := range moves {
		// If someone has moved it again already, the index that goes with that has yet to be merged.
		if mv.waits || mv.isAllowed() && m.realRefs[mv.name] != mv.new {
			delete(differs, mv.name)
		}
	}
	// Deletions go first, since a new name may need the place of an old one.
	names := slices.SortedFunc(
		maps.Keys(differs),
		func(a, b string) int { return len(m.realRefs[a]) - len(m.realRefs[b]) },
	)
	for _, name := range names {
		actual, mine := m.realRefs[name], m.myRefs[name]
		if actual != mine && m.staysPrivate(name, mine) {
			continue
		}
		if actual != mine {
			if fault := m.setMyRef(name, actual); fault != nil {
				m.unfinished = true
				if !errors.Is(fault, errLocked) && m.moment != During {
					m.remark("your git does not see %s as it really is: %v", shortName(name), fault)
				}
				continue
			}
		}
		m.agree(name, actual)
	}
	return nil
}
