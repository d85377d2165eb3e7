package private

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/claims"
)

const (
	stashRef = "refs/stash"
	stashLog = "logs/refs/stash"
)

// A stashEntry is a line of the stash's log.
type stashEntry struct {
	id string
	// who has a name, an address and a time.
	who, message string
}

// readStash returns the entries, oldest first.
func readStash(t tree, idSize int) (entries []stashEntry) {
	for line := range strings.Lines(t.read(stashLog)) {
		lead, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.SplitN(lead, " ", 3); len(fields) == 3 && len(fields[1]) == 2*idSize && isHex(fields[1]) {
			entries = append(entries, stashEntry{fields[1], fields[2], strings.ReplaceAll(message, "\x00", "")})
		}
	}
	return entries
}

func (m *merge) readRealStash() ([]stashEntry, error) {
	if !m.usesReftable() {
		return readStash(m.actual, m.idSize), nil
	}
	stashes, err := m.w.Stashes(m.ctx)
	var entries []stashEntry
	for _, s := range slices.Backward(stashes) {
		entries = append(
			entries,
			stashEntry{s.SHA, fmt.Sprintf("lds <lds@localhost> %d +0000", time.Now().Unix()), s.Message},
		)
	}
	return entries, err
}

func idsOf(entries []stashEntry) (ids []string) {
	for _, e := range entries {
		ids = append(ids, e.id)
	}
	return ids
}

// mergeStash merges by entry. The agent can add any, and drop its own.
func (m *merge) mergeStash(mine []stashEntry) error {
	actual, err := m.readRealStash()
	if err != nil {
		return err
	}
	myIDs, realIDs := idsOf(mine), idsOf(actual)
	if slices.Equal(myIDs, m.agreed.Stash) && slices.Equal(myIDs, realIDs) {
		return nil
	}
	// An entry often lasts for a moment only, and a new one of someone else's must not come between a push and its pop.
	if m.leave() {
		return nil
	}
	for _, e := range mine {
		if !slices.Contains(m.agreed.Stash, e.id) && !slices.Contains(realIDs, e.id) {
			err = errors.Join(err, m.addToStash(e))
		}
	}
	for _, e := range actual {
		if slices.Contains(m.agreed.Stash, e.id) && !slices.Contains(myIDs, e.id) {
			err = errors.Join(err, m.dropFromStash(e))
		}
	}
	if err != nil {
		return err
	}
	if actual, err = m.readRealStash(); err != nil {
		return err
	}
	// The agent's own come first in its list, so that `git stash pop` takes no one else's.
	slices.SortStableFunc(actual, func(a, b stashEntry) int { return cmp.Compare(m.rank(a), m.rank(b)) })
	if realIDs = idsOf(actual); !slices.Equal(realIDs, myIDs) {
		if err := m.writeMyStash(myIDs, actual); errors.Is(err, errLocked) {
			m.unfinished, realIDs = true, myIDs
		} else if err != nil {
			return err
		}
	}
	m.agreedMore = m.agreedMore || !slices.Equal(m.agreed.Stash, realIDs)
	m.agreed.Stash = realIDs
	return nil
}

func (m *merge) rank(e stashEntry) int {
	if m.ownsStash(e) {
		return 1
	}
	return 0
}

func (m *merge) ownsStash(e stashEntry) bool {
	if m.agreed.Made[e.id] {
		return true
	}
	claim, _ := m.w.Claims.Look(claims.Branch(git.Stash{Message: e.message}.Branch())) // in doubt it is not its own
	return claim.Standing == claims.Mine
}

func (m *merge) addToStash(e stashEntry) error {
	fault, err := m.vet(e.id)
	if err != nil {
		return err
	}
	if fault == "" {
		message := cmp.Or(e.message, "stash")
		if _, err := m.git("", "update-ref", "--create-reflog", "-m", message, stashRef, e.id); err != nil {
			return err
		}
		m.agreed.Made[e.id] = true
		m.change.Stash = append(m.change.Stash, gitstep.Stash{ID: e.id, Message: e.message})
		return nil
	}
	kept, err := m.keepIfWhole(e.id)
	m.refuse("%q is not in the stash, because %s. It is kept as %s", e.message, fault, cmp.Or(kept, "nothing"))
	return err
}

func (m *merge) dropFromStash(e stashEntry) error {
	if !m.ownsStash(e) {
		m.refuse("%q is still in the stash, whatever git said, because it is not yours to drop", e.message)
		return nil
	}
	actual, err := m.readRealStash()
	at := slices.Index(idsOf(actual), e.id)
	if err != nil || at < 0 {
		return err
	}
	if _, err := m.keep(e.id); err != nil {
		return err
	}
	said, err := m.git("", "stash", "drop", fmt.Sprintf("stash@{%d}", len(actual)-1-at))
	if err != nil {
		return err
	}
	// Git drops by position, and someone may just have added an entry.
	if start := strings.LastIndexByte(
		said,
		'(',
	) + 1; !strings.Contains(said, e.id) &&
		m.isID(strings.TrimSuffix(said[start:], ")")) {
		other := strings.TrimSuffix(said[start:], ")")
		subject, _ := m.git("", "log", "-1", "--format=%s", "--no-show-signature", other)
		if _, err := m.git("", "update-ref", "--create-reflog", "-m", cmp.Or(subject, "stash"), stashRef, other); err != nil {
			return err
		}
		return m.dropFromStash(e)
	}
	delete(m.agreed.Made, e.id)
	m.change.Stash = append(m.change.Stash, gitstep.Stash{ID: e.id, Message: e.message, Dropped: true})
	return nil
}

// writeMyStash replaces the private stash under git's lock, if it still has the entries was.
func (m *merge) writeMyStash(was []string, entries []stashEntry) error {
	l, err := m.mine.lock(stashRef)
	if err != nil {
		return err
	}
	defer l.release()
	if !slices.Equal(was, idsOf(readStash(m.mine, m.idSize))) {
		return errLocked
	}
	if len(entries) == 0 {
		m.mine.remove(stashLog, 3)
		m.mine.remove(stashRef, 3)
		return m.unpackMyRef(stashRef)
	}
	var log strings.Builder
	last := strings.Repeat("0", 2*m.idSize)
	for _, e := range entries {
		fmt.Fprintf(&log, "%s %s %s\t%s\n", last, e.id, e.who, e.message)
		last = e.id
	}
	if err := m.mine.write(stashLog, log.String(), 0o666); err != nil {
		return err
	}
	return l.commit(last+"\n", time.Time{})
}
