package history

import (
	"path/filepath"
	"slices"
	"strings"
)

// Net returns what ops come to, for a reader: one op for each path, sorted. A
// rename is a deletion and a creation. A folder that came or went is left out if
// something inside it is listed.
func Net(ops []Op) []Op {
	var net []Op
	index, holds := map[string]int{}, map[string]bool{}
	add := func(op Op) {
		if i, ok := index[op.Path]; ok {
			net[i].After = op.After
			return
		}
		index[op.Path], holds[filepath.Dir(op.Path)] = len(net), true
		net = append(net, op)
	}
	for _, op := range ops {
		if op.To == "" {
			add(op)
			continue
		}
		moved := State{Kind: File, Unread: true, Size: -1}
		add(Op{Path: op.Path, Before: moved})
		add(Op{Path: op.To, After: moved})
	}
	net = slices.DeleteFunc(net, func(op Op) bool {
		cameOrWent := op.Before.Kind == Folder && op.After.Kind == Absent ||
			op.Before.Kind == Absent && op.After.Kind == Folder
		return cameOrWent && holds[op.Path] || op.Before.Kind == Absent && op.After.Kind == Absent
	})
	slices.SortFunc(net, func(a, b Op) int { return strings.Compare(a.Path, b.Path) })
	return net
}

// ChangeKind is Action in the words of sdk.Change.
func (o Op) ChangeKind() string {
	if o.Before.Kind == Absent {
		return "added"
	}
	return o.Action()
}
