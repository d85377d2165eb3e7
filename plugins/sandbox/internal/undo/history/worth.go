package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/disk"
)

// worth ranks old content by what its loss would cost.
type worth int

const (
	// rebuildable content was made by a run, and made again by another.
	rebuildable worth = iota
	// superseded content was made by an agent, and has a later version.
	superseded
	// replaced content may be a person's, and has a later version.
	replaced
	// onlyCopy content was deleted, and nothing has taken its place.
	onlyCopy
)

// minAlone is the size from which a Kept file is pruned apart from its step.
const minAlone = 64 << 10

// A candidate is content that pruning can drop: one Kept file, or all else that a step holds.
type candidate struct {
	log   *Log
	entry *entry
	// kept names the file, or is empty.
	kept  string
	size  int64
	worth worth
}

// candidatesIn returns what can be dropped from logs, least valuable first, and
// of that the oldest. Each Log's newest step is spared.
func candidatesIn(logs []*Log) (all []candidate) {
	for _, log := range logs {
		all = append(all, log.candidates()...)
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.worth, b.worth), cmp.Compare(a.entry.nanos, b.entry.nanos))
	})
	return all
}

func (l *Log) candidates() (all []candidate) {
	entries, _ := l.entries()
	appraiser := appraiser{top: l.top, made: map[string]making{}}
	for _, e := range entries[:max(len(entries)-1, 0)] {
		rest := candidate{log: l, entry: e, size: e.size, worth: rebuildable}
		step, err := l.read(e, nil)
		if err != nil {
			rest.worth = onlyCopy // a newer lds may be able to read it
			all = append(all, rest)
			continue
		}
		holdsContent := false
		for _, op := range step.Ops {
			worth := appraiser.appraise(step, op)
			if op.Before.Kept != "" && op.Before.Size >= minAlone {
				all = append(all, candidate{log: l, entry: e, kept: op.Before.Kept, size: op.Before.Size, worth: worth})
				rest.size -= op.Before.Size
			} else if op.Whole || op.Before.Stored || op.Before.Kept != "" || op.After.Stored {
				rest.worth, holdsContent = max(rest.worth, worth), true
			}
		}
		if holdsContent {
			all = append(all, rest)
		}
	}
	return all
}

// An appraiser ranks the Befores of a Log's ops, which it is given from the oldest on.
type appraiser struct {
	top  string
	made map[string]making
}

// A making is what the last step left at a path.
type making struct {
	size, modified int64
	sum            Sum
	byRun          bool
}

func (a appraiser) appraise(step *Step, op Op) worth {
	made, known := a.made[op.Path]
	if op.After.Kind == File {
		a.made[op.Path] = making{op.After.Size, op.After.Modified, op.After.Sum, step.Began != 0}
	}
	before := op.Before
	if before.Kind != File && !op.Whole {
		return rebuildable
	}
	isAgents := known && made.size == before.Size &&
		(made.modified == before.Modified || !before.Unread && made.sum == before.Sum)
	// Builds often delete their output in one run, and make it again in the next.
	hasSuccessor := op.After.Kind != Absent || isAgents && made.byRun && disk.StampOf(op.Path).Inode != 0
	switch isOutput := a.isInOutputFolder(op.Path); {
	case isAgents && made.byRun && (hasSuccessor || isOutput):
		return rebuildable
	case hasSuccessor && (isAgents || isOutput):
		return superseded
	case hasSuccessor || isOutput:
		return replaced
	}
	return onlyCopy
}

// isInOutputFolder reports whether path lies where builds usually put their output. Such a folder can hold anything.
func (a appraiser) isInOutputFolder(path string) bool {
	for name := range strings.SplitSeq(strings.TrimPrefix(path, a.top), "/") {
		if name == "build" || name == "dist" || name == "out" || name == "target" {
			return true
		}
	}
	return false
}
