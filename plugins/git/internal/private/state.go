package private

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk/store"
)

// A state holds the files that say how far a merge, a rebase, a pick or a bisect has come, by their names.
type state map[string]string

var (
	stateFolders = []string{"rebase-merge", "rebase-apply", "sequencer", "refs/bisect"}
	// stateRefs are refs, which a repository that uses reftable does not keep in files.
	stateRefs  = strings.Fields("CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD BISECT_HEAD BISECT_EXPECTED_REV MERGE_AUTOSTASH")
	stateFiles = append(strings.Fields(`MERGE_HEAD MERGE_MSG MERGE_MODE SQUASH_MSG
		BISECT_LOG BISECT_START BISECT_TERMS BISECT_NAMES BISECT_ANCESTORS_OK BISECT_FIRST_PARENT`), stateRefs...)

	// These lists are of the last parts of names. What is in none of them, such as a strategy, stays private.
	// commitFiles name commits that git may check out, and textFiles hold what git neither runs nor obeys.
	commitFiles = append(strings.Fields(`MERGE_HEAD onto orig-head head autostash abort-safety stopped-sha amend
		squash-onto original-commit`), stateRefs...)
	textFiles = strings.Fields(`MERGE_MSG MERGE_MODE SQUASH_MSG BISECT_LOG BISECT_TERMS BISECT_ANCESTORS_OK
		BISECT_FIRST_PARENT interactive msgnum end message message-squash message-fixup current-fixups author-script done
		quiet verbose signoff drop_redundant_commits keep_redundant_commits no-reschedule-failed-exec rewritten-list
		rewritten-pending next last applying rebasing threeway sign utf8 keep messageid scissors quoted-cr final-commit`)
	// emptyFiles must be there, and would give git arguments.
	emptyFiles = strings.Fields("BISECT_NAMES apply-opt")

	todoCommit = regexp.MustCompile(
		`^(?:p|pick|revert|r|reword|e|edit|s|squash|f|fixup)(?: -[Cc])? ([0-9a-f]{4,64})(?: |$)`,
	)
	todoPlain  = regexp.MustCompile(`^(?:#.*|b|break|noop|(?:d|drop) .*|)$`)
	safeOption = regexp.MustCompile(`^(?:\[options\]|\t(?:no-commit|edit|signoff|record-origin|allow-ff|mainline) = \w+)$`)
)

func readState(t tree) state {
	var names []string
	for _, entry := range t.list(".") {
		if slices.Contains(stateFiles, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	for _, folder := range stateFolders {
		names = append(names, t.walk(folder)...)
	}
	s := state{}
	for _, name := range names {
		if text, _, err := t.readWithInfo(name); err == nil && !strings.HasSuffix(name, ".lock") {
			s[name] = text
		}
	}
	return s
}

func (s state) sum() string {
	if len(s) == 0 {
		return ""
	}
	return store.Key(fmt.Sprintf("%q", map[string]string(s)))
}

// mergeState copies the state of the side that has changed it. If both have, the real one counts.
func (m *merge) mergeState(mine state) error {
	actual := readState(m.realOwn)
	realChanged, mineChanged := actual.sum() != m.agreed.RealState, mine.sum() != m.agreed.MyState
	switch {
	case !realChanged && !mineChanged, mineChanged && m.leave():
		return nil
	case realChanged:
	case m.othersOperation() != "":
		m.refuse("your change to the operation in progress was undone, because %s", m.othersOperation())
	default:
		return m.receiveState(actual, mine)
	}
	m.agreed.RealState, m.agreed.MyState, m.agreedMore = actual.sum(), actual.sum(), true
	return replaceState(m.myOwn, mine, actual)
}

func replaceState(t tree, old, next state) (err error) {
	for name := range old {
		if _, stays := next[name]; !stays {
			t.remove(name, strings.Count(name, "refs/"))
		}
	}
	for name, text := range next {
		if was, ok := old[name]; !ok || was != text {
			err = errors.Join(err, t.write(name, text, 0o666))
		}
	}
	return err
}

func (m *merge) receiveState(actual, mine state) error {
	safe, fault, err := m.makeSafe(mine)
	if err != nil {
		return err
	}
	if fault != "" {
		safe = state{}
		m.remark("only your own commands can see or continue the operation in progress, because %s", fault)
	}
	earlier := m.w.InProgress(m.ctx)
	names := git.Union(slices.Collect(maps.Keys(actual)), slices.Collect(maps.Keys(safe)))
	changes := make([]gitstep.File, len(names))
	for i, name := range names {
		changes[i] = gitstep.File{Path: m.realOwn.path(name), Old: gitstep.ReadContent(m.realOwn.path(name))}
	}
	if err := replaceState(m.realOwn, actual, safe); err != nil {
		return err
	}
	for _, file := range changes {
		file.New = gitstep.ReadContent(file.Path)
		m.change.Files = append(m.change.Files, file)
	}
	m.agreed.RealState, m.agreed.MyState, m.agreedMore = safe.sum(), mine.sum(), true
	if operation, _ := m.w.Operation(m.ctx); operation == "" {
		return nil
	}
	return m.w.NoteOperation(m.ctx, m.startOf(safe, earlier))
}

// startOf returns where the checkout was before the operation, for git_abort.
func (m *merge) startOf(s state, earlier workspace.InProgress) workspace.OperationStart {
	branch := cmp.Or(m.w.DetachedFrom(), m.Branch())
	from := cmp.Or(
		s["rebase-merge/orig-head"],
		s["rebase-apply/orig-head"],
		s["sequencer/head"],
		m.realRefs[branches+branch],
	)
	return workspace.OperationStart{
		Head: cmp.Or(strings.TrimSpace(from), m.realRefs[head]), Branch: branch, Planned: earlier.Start.Planned,
	}
}

// makeSafe returns what a person's git may be given of the agent's state, or says why it may have none.
func (m *merge) makeSafe(mine state) (safe state, fault string, err error) {
	safe = state{}
	var commits []string
	for name, text := range mine {
		last, value := path.Base(name), strings.TrimSpace(text)
		isBisectRef := strings.HasPrefix(name, "refs/")
		switch {
		case m.usesReftable() && (isBisectRef || slices.Contains(stateRefs, name)):
			continue
		case isBisectRef && git.CheckName(name) == nil, slices.Contains(commitFiles, last):
			commits = append(commits, strings.Fields(text)...)
		case isBisectRef:
			continue
		case last == "head-name", last == "BISECT_START":
			if isHex(value) && m.realRefs[branches+value] == "" {
				commits = append(commits, value)
			} else if fault, err := m.whyNotReturnTo(last, value); fault != "" || err != nil {
				return nil, fault, err
			}
		case last == "git-rebase-todo", last == "todo":
			text = safeTodo(text, &commits)
		case last == "opts":
			text = keepLines(text, safeOption)
		case slices.Contains(emptyFiles, last):
			text = ""
		case !slices.Contains(textFiles, last):
			continue
		}
		safe[name] = text
	}
	if slices.ContainsFunc(commits, func(id string) bool { return !isHex(id) }) {
		return nil, "its files are damaged", nil
	}
	fault, err = m.vet(commits...)
	return safe, fault, err
}

// whyNotReturnTo judges the branch that a rebase will move, or that a bisect will go back to.
func (m *merge) whyNotReturnTo(file, value string) (string, error) {
	branch, isRef := strings.CutPrefix(value, branches)
	switch {
	case value == "detached HEAD":
		return "", nil
	case git.CheckName(branch) != nil || strings.Contains(branch, "lds/saved/") || isRef != (file == "head-name"):
		return "its files are damaged", nil
	case isRef:
		return m.whyFixed(branch)
	}
	return m.whyTaken(branch)
}

// safeTodo turns each step that could run a program or move a ref into a stop. It adds the others' commits to ids.
func safeTodo(text string, ids *[]string) string {
	var safe strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if match := todoCommit.FindStringSubmatch(line); match != nil {
			*ids = append(*ids, match[1])
		} else if !todoPlain.MatchString(line) {
			line = "break\n# lds left out: " + line
		}
		safe.WriteString(line + "\n")
	}
	return safe.String()
}

func keepLines(text string, pattern *regexp.Regexp) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if pattern.MatchString(strings.TrimSuffix(line, "\n")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
