package history

import (
	"context"
	"os"
)

// discard drops candidates in their order until size bytes have gone. It takes
// nothing from a Log that has at most floor bytes.
func (l *Log) discard(candidates []candidate, size, floor int64) {
	sizes := map[*Log]int64{}
	var chosen []candidate
	dropped := map[*entry][]string{}
	for _, c := range candidates {
		if _, ok := sizes[c.log]; !ok {
			sizes[c.log] = c.log.size()
		}
		if size <= 0 || sizes[c.log] <= floor {
			continue
		}
		size, sizes[c.log] = size-c.size, sizes[c.log]-c.size
		if dropped[c.entry] == nil {
			chosen = append(chosen, c)
		}
		dropped[c.entry] = append(dropped[c.entry], c.kept)
	}
	for _, c := range chosen {
		c.log.strip(c.entry, dropped[c.entry])
		if c.log != l {
			l.discarded, c.log.discarded = append(l.discarded, c.log.discarded...), nil
		}
	}
}

// strip drops the content of a step that the candidates with the names kept stand for.
// The step stays, so that undoing says what is missing, unless it is the oldest and has nothing left.
func (l *Log) strip(e *entry, kept []string) {
	step, err := l.read(e, nil)
	if err != nil || l.home == "" {
		l.remove(e)
		return
	}
	names, holdsContent := map[string]bool{}, false
	for _, name := range kept {
		names[name] = true
	}
	for i := range step.Ops {
		op := &step.Ops[i]
		name := op.Before.Kept
		if op.Before.Size < minAlone {
			name = ""
		}
		if !names[name] {
			holdsContent = holdsContent || op.Whole || op.Before.Open != nil
			continue
		}
		if op.Whole {
			RemoveAll(op.Trash)
			op.Whole, op.Before = false, State{Kind: File, Unread: true}
		} else if op.Before.Kept != "" {
			_ = os.Remove(l.trashDir(e) + "/" + op.Before.Kept)
		}
		op.Before.Kept, op.Before.Open, op.After.Open = "", nil, nil
	}
	entries, _ := l.entries()
	isOldest := len(entries) > 0 && entries[0].nanos == e.nanos
	if isOldest && !holdsContent {
		l.remove(e)
	} else if l.writeFile(context.Background(), step, &entry{nanos: e.nanos}, e) != nil && names[""] {
		l.remove(e) // the disk is too full even for that
	}
}
