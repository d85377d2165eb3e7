package private

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/plugins/git/internal/git"
)

const (
	head     = "HEAD"
	branches = "refs/heads/"
	tags     = "refs/tags/"
	remotes  = "refs/remotes/"
	symbolic = gitstep.Symbolic
	// garbled stands for the value of a ref whose file git could not read.
	garbled = "?"
	// logTail is how many bytes of each real log the private folder starts with.
	logTail = 64 << 10
)

// packedRefs is what a file packed-refs held, when it had that stamp.
type packedRefs struct {
	stamp stamp.Stamp
	read  time.Time
	refs  map[string]string
}

// isShared reports whether a ref is one that all checkouts have, and that is merged by itself.
func isShared(name string) bool {
	kind, _, _ := strings.Cut(strings.TrimPrefix(name, "refs/"), "/")
	return strings.HasPrefix(name, "refs/") && git.CheckName(name) == nil &&
		!slices.Contains([]string{"stash", "bisect", "rewritten", "worktree"}, kind)
}

func (m *merge) isValue(text string) bool {
	target, isSymbolic := strings.CutPrefix(text, symbolic)
	return isSymbolic && isShared(target) || m.isID(text)
}

// readRefFiles returns the refs and the HEAD of a side that keeps them in files. It returns what it can with an error.
func (m *merge) readRefFiles(common, own tree, packed *packedRefs) (map[string]string, error) {
	// Git packs a ref before it removes its file, so in this order none is missed.
	loose := map[string]string{head: own.line(head)}
	for _, name := range common.walk("refs") {
		if !isShared(name) {
			continue
		}
		if value := common.line(name); m.isValue(value) {
			loose[name] = value
		} else if common.has(name) {
			loose[name] = garbled
		}
	}
	err := m.readPacked(common, packed)
	refs := make(map[string]string, len(packed.refs)+len(loose))
	maps.Copy(refs, packed.refs)
	maps.Copy(refs, loose)
	if !m.isValue(refs[head]) {
		err = errors.New("it has no HEAD")
	} else if !common.has("refs") {
		err = errors.New("it has no refs")
	}
	return refs, err
}

func (m *merge) readPacked(common tree, packed *packedRefs) error {
	now := common.seen.note(common.path("packed-refs"))
	if packed.refs != nil && now == packed.stamp && !now.ChangedSince(packed.read) {
		return nil
	}
	*packed = packedRefs{}
	began, refs := time.Now(), map[string]string{}
	for line := range strings.Lines(common.read("packed-refs")) {
		switch id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); {
		case line[0] == '#' || line[0] == '^':
		case !m.isID(id):
			return errors.New("its packed-refs cannot be read")
		case isShared(name):
			refs[name] = id
		}
	}
	*packed = packedRefs{stamp: now, read: began, refs: refs}
	return nil
}

func (m *merge) usesReftable() bool { return m.config.Get("extensions.refstorage") == "reftable" }

func (m *merge) readRealRefs() (map[string]string, error) {
	if !m.usesReftable() {
		refs, err := m.readRefFiles(m.actual, m.realOwn, &m.realPacked)
		maps.DeleteFunc(refs, func(_, value string) bool { return value == garbled })
		return refs, err
	}
	m.actual.has("reftable/tables.list")
	m.realOwn.has("reftable/tables.list")
	listing, err := m.git("", "for-each-ref", "--format=%(refname) %(objectname) %(symref)")
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 3 {
			refs[fields[0]] = symbolic + fields[2]
		} else if len(fields) == 2 && isShared(fields[0]) {
			refs[fields[0]] = fields[1]
		}
	}
	if branch := m.Branch(); branch != "" {
		refs[head] = symbolic + branches + branch
		return refs, nil
	}
	refs[head], err = m.git("", "rev-parse", "--verify", head)
	return refs, err
}

// sideOf returns the private tree that holds a ref and its log.
func (m *merge) sideOf(name string) tree {
	if name == head {
		return m.myOwn
	}
	return m.mine
}

func (m *merge) realLog(name string, size int64) string {
	if name == head {
		return m.realOwn.tail("logs/HEAD", size)
	}
	return m.actual.tail("logs/"+name, size)
}

// copyRefs gives a new private side the real refs, and the ends of the logs of HEAD and its branch.
func (m *merge) copyRefs() error {
	err := errors.Join(m.root.MkdirAll(m.mine.name(branches), 0o777), m.root.MkdirAll(m.mine.name(tags), 0o777))
	packed := map[string]string{}
	for name, value := range m.realRefs {
		if name == head || !m.isID(value) {
			err = errors.Join(err, m.sideOf(name).write(name, value+"\n", 0o666))
		} else {
			packed[name] = value
		}
	}
	for _, name := range []string{head, strings.TrimPrefix(m.realRefs[head], symbolic)} {
		if log := m.realLog(name, logTail); log != "" {
			err = errors.Join(err, m.sideOf(name).write("logs/"+name, log, 0o666))
		}
	}
	m.agreed.Refs, m.agreed.LogStart = maps.Clone(m.realRefs), len(m.myOwn.read("logs/HEAD"))
	m.myRefs = maps.Clone(m.realRefs)
	var text strings.Builder
	text.WriteString("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(packed)) {
		text.WriteString(packed[name] + " " + name + "\n")
	}
	return errors.Join(err, m.mine.write("packed-refs", text.String(), 0o666))
}

// setMyRef changes a private ref as git would: under its lock, and only if it is still as it was read.
func (m *merge) setMyRef(name, value string) error {
	side := m.sideOf(name)
	l, err := side.lock(name)
	if err != nil {
		return err
	}
	defer l.release()
	now := side.line(name)
	if now == "" && m.readPacked(m.mine, &m.myPacked) == nil {
		now = m.myPacked.refs[name]
	}
	if now != m.myRefs[name] && m.myRefs[name] != garbled {
		return errLocked
	}
	if value != "" {
		m.logMyRef(name, now, value)
		return l.commit(value+"\n", time.Time{})
	}
	if err := m.unpackMyRef(name); err != nil {
		return err
	}
	_ = side.fs.Remove(side.name(name))
	l.release()
	side.remove(name+".lds.lock", 2) // for the folders that are now empty
	side.remove("logs/"+name, 3)
	return nil
}

func (m *merge) unpackMyRef(name string) error {
	l, err := m.mine.lock("packed-refs")
	if err != nil {
		return err
	}
	defer l.release()
	var text strings.Builder
	dropping := false
	for line := range strings.Lines(m.mine.read("packed-refs")) {
		if dropping = strings.HasSuffix(line, " "+name+"\n") || dropping && line[0] == '^'; !dropping {
			text.WriteString(line)
		}
	}
	return l.commit(text.String(), time.Time{})
}

// logMyRef adds a change that comes from outside to the private logs, so that `git reflog` and `git switch -` know it.
func (m *merge) logMyRef(name, old, value string) {
	id := func(value string) string {
		if target, ok := strings.CutPrefix(value, symbolic); ok {
			value = m.realRefs[target]
		}
		if !m.isID(value) {
			return strings.Repeat("0", 2*m.idSize)
		}
		return value
	}
	if name != head && !strings.HasPrefix(name, branches) {
		return
	}
	line := lastLine(m.realLog(name, 4<<10))
	if fields := strings.Fields(line); len(fields) < 2 || fields[1] != id(value) {
		line = fmt.Sprintf(
			"%s %s lds <lds@localhost> %d +0000\tlds: as in the real repository",
			id(old),
			id(value),
			time.Now().Unix(),
		)
	}
	logs := []string{name}
	if m.myRefs[head] == symbolic+name {
		logs = append(logs, head)
	}
	for _, name := range logs {
		side := m.sideOf(name)
		_ = side.write("logs/"+name, side.read("logs/"+name)+line+"\n", 0o666) // a log is a convenience
	}
}

func lastLine(text string) string {
	text = strings.TrimSuffix(text, "\n")
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// myReason returns the message of the last entry in the private log of a ref.
func (m *merge) myReason(name string) string {
	_, reason, _ := strings.Cut(lastLine(m.sideOf(name).tail("logs/"+name, 4<<10)), "\t")
	if reason = strings.TrimSpace(strings.ReplaceAll(reason, "\x00", "")); reason == "" {
		return "lds: a command of an agent's"
	}
	return reason
}
