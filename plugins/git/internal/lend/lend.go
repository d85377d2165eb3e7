// Package lend gives each confined run the agent's private git folders, and merges
// them with the real ones before the run, while it lasts, and when it has ended.
//
// While a run lasts, it merges five times a second. Besides its own checkout's repository, a run can write up to
// eight inside it: those that hold its working folder, that the agent made, or that lie in the top folder.
//
// On macOS and under Landlock, no folder can be mounted over .git, so a script named git leads to the private one.
// There, git that is run by its full path, and libraries such as libgit2, can only read.
package lend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/git/internal/private"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

const (
	// mergeEvery is the time between merges while a run lasts.
	mergeEvery = 200 * time.Millisecond
	// After a call, the next is looked for every eagerEvery for eagerFor. A fetch or a rebase makes several.
	eagerEvery, eagerFor = 10 * time.Millisecond, time.Second
	// gitTimeout bounds each command of the real git's, since one may be a fetch.
	gitTimeout = 30 * time.Minute
)

// A Lender is the sdk.GitLender of the git plugin. The zero value is ready for use.
type Lender struct {
	mu sync.Mutex
	// loans are those that are open, oldest first.
	loans []*loan
	// folders has the agents' lasting ones.
	folders map[folderKey]*private.Folder
	kits    map[string]kit
	// trusted has the common folders of the repositories that no run in progress can have made.
	trusted map[string]bool
	// strangers has, by owner, the runs that were going when this process first met it.
	strangers map[string][]string
}

type folderKey struct {
	owner    string
	checkout roots.Checkout
	view     private.View
}

// A loan is the folders that one run has.
type loan struct {
	sdk.GitLoan
	session *sdk.Session
	kit     kit
	// top is the folder that the run may write.
	top     string
	folders []*private.Folder
	shared  gitstep.Loan

	// stop ends the watching, which closes watched.
	stop    func()
	watched chan struct{}
	// outcome is guarded by the Lender's lock.
	outcome sdk.GitOutcome
}

// Lend implements sdk.GitLender.
func (ld *Lender) Lend(ctx context.Context, s *sdk.Session, asked sdk.GitLoan) ([]string, error) {
	l, err := ld.open(ctx, s, asked)
	if err != nil {
		return nil, err
	}
	var lent []*private.Folder
	for _, f := range l.folders {
		err := ld.merge(ctx, l, f, ld.momentFor(l, f))
		if err == nil && l.Index == "" {
			err = f.PostRules(ctx, l.session)
		}
		if err != nil {
			ld.remark(l, "commands can read the repository at "+f.Path+", but not write it: "+err.Error())
		} else {
			lent = append(lent, f)
		}
	}
	ld.mu.Lock()
	l.folders, l.outcome.Refused = lent, false // what was refused just now is an earlier run's
	ld.mu.Unlock()
	stopped, stop := context.WithCancel(context.Background())
	l.stop, l.watched = stop, make(chan struct{})
	sdk.Background(ctx, func(ctx context.Context) {
		defer close(l.watched)
		ld.watch(ctx, stopped, l)
	})
	return append(l.kit.flags(lent), cloneFlags(ctx, l)...), nil
}

// open finds the folders for a run, and notes that it has them.
func (ld *Lender) open(ctx context.Context, s *sdk.Session, asked sdk.GitLoan) (_ *loan, err error) {
	session := *s
	session.Timeout, session.Effect, session.Wrapper = gitTimeout, sdk.Write, nil
	l := &loan{GitLoan: asked, session: &session, shared: gitstep.LoanOf(s.StateDir, asked.RunID)}
	if l.kit, err = ld.kitFor(ctx, l.session); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(l.shared), 0o700); err != nil {
		return nil, err
	}
	var checkouts []roots.Checkout
	l.top, checkouts = ld.findCheckouts(ctx, l.session, asked.Dir)
	ld.meet(ctx, l, checkouts)

	ld.mu.Lock()
	defer ld.mu.Unlock()
	for i, checkout := range checkouts {
		if l.Index == "" {
			l.folders = append(l.folders, ld.folderFor(l, checkout))
		} else if inner, _ := roots.FindCheckout(asked.Dir); checkout == inner || i == len(checkouts)-1 && l.folders == nil {
			f := private.Open(s, checkout, l.kit.View, asked.RunID)
			if l.folders = append(l.folders, f); checkout == inner {
				f.IndexFile = l.Index
			}
		}
	}
	ld.loans = append(ld.loans, l)
	return l, nil
}

// folderFor needs the lock.
func (ld *Lender) folderFor(l *loan, checkout roots.Checkout) *private.Folder {
	key := folderKey{l.session.Owner, checkout, l.kit.View}
	if ld.folders == nil {
		ld.folders = map[folderKey]*private.Folder{}
	}
	if ld.folders[key] == nil {
		ld.folders[key] = private.Open(l.session, checkout, l.kit.View, "")
	}
	return ld.folders[key]
}

func (ld *Lender) kitFor(ctx context.Context, s *sdk.Session) (kit, error) {
	ld.mu.Lock()
	k, known := ld.kits[s.Fingerprint()]
	ld.mu.Unlock()
	if _, err := os.Stat(k.dir); known && err == nil {
		return k, nil
	}
	confinement, err := sdk.FindConfinement(ctx, s)
	if err != nil {
		return k, err
	}
	// A better backend may be installed at any time.
	if k, err = makeKit(ctx, s, confinement.Mounts); err == nil && (confinement.Mounts || confinement.Note == "") {
		ld.mu.Lock()
		defer ld.mu.Unlock()
		ld.kits = map[string]kit{s.Fingerprint(): k}
	}
	return k, err
}

// momentFor says whether any run but l may be using a folder.
func (ld *Lender) momentFor(l *loan, f *private.Folder) private.Moment {
	ld.mu.Lock()
	isShared := slices.ContainsFunc(
		ld.loans,
		func(other *loan) bool { return other != l && slices.Contains(other.folders, f) },
	)
	strangers := ld.strangers[l.session.Owner]
	ld.mu.Unlock()
	isOther := func(id string) bool { return id != l.RunID && isGoing(l.session, id) }
	if isShared || l.Index == "" && slices.ContainsFunc(strangers, isOther) {
		return private.Between
	}
	return private.Alone
}

func isGoing(s *sdk.Session, runID string) bool {
	r, err := runs.Read(s.StateDir, runID)
	return err == nil && r.State == runs.Running
}

// merge merges a folder. What comes of that belongs to the run, or during it to the newest that has the folder.
func (ld *Lender) merge(ctx context.Context, l *loan, f *private.Folder, moment private.Moment) error {
	if moment == private.During && ld.newestWith(f) != l {
		return nil
	}
	report, err := f.Merge(ctx, l.session, moment)
	if newest := ld.newestWith(f); moment == private.During && newest != nil {
		l = newest
	}
	return errors.Join(err, ld.note(l, report))
}

func (ld *Lender) newestWith(f *private.Folder) *loan {
	ld.mu.Lock()
	defer ld.mu.Unlock()
	for _, l := range slices.Backward(ld.loans) {
		if slices.Contains(l.folders, f) {
			return l
		}
	}
	return nil
}

func (ld *Lender) note(l *loan, report private.Report) (err error) {
	for _, remark := range report.Remarks {
		ld.remark(l, remark)
	}
	ld.mu.Lock()
	defer ld.mu.Unlock()
	l.outcome.Refused = l.outcome.Refused || report.Refused
	for _, change := range report.Changes {
		err = errors.Join(err, l.shared.Note(change))
	}
	return err
}

func (ld *Lender) remark(l *loan, remark string) {
	ld.mu.Lock()
	defer ld.mu.Unlock()
	if !slices.Contains(l.outcome.Remarks, remark) {
		l.outcome.Remarks = append(l.outcome.Remarks, remark)
	}
}

// watch merges and answers calls until stopped ends. If nobody is going to collect the loan, it does so.
func (ld *Lender) watch(life, stopped context.Context, l *loan) {
	calling, endCalls := context.WithCancel(life)
	var calls sync.WaitGroup
	defer calls.Wait()
	defer endCalls()
	var merged, called time.Time
	for wait := mergeEvery; ; {
		select {
		case <-stopped.Done():
			return
		case <-life.Done():
			ld.finish(context.WithoutCancel(life), l)
			return
		case <-time.After(wait):
		}
		isDue := time.Since(merged) >= mergeEvery
		if isDue && !isGoing(l.session, l.RunID) {
			ld.finish(life, l)
			return
		}
		for _, f := range l.folders {
			waiting := f.TakeCalls()
			if isDue || len(waiting) > 0 {
				_ = ld.merge(life, l, f, private.During) // the last merge reports a fault that lasts
				merged = time.Now()
			}
			for _, call := range waiting {
				called = time.Now()
				calls.Go(func() { ld.answer(calling, l, f, call) })
			}
		}
		if wait = mergeEvery; time.Since(called) < eagerFor {
			wait = eagerEvery
		}
	}
}

// Collect implements sdk.GitLender.
func (ld *Lender) Collect(ctx context.Context, s *sdk.Session, asked sdk.GitLoan) (_ sdk.GitOutcome, err error) {
	ld.mu.Lock()
	var l *loan
	if i := slices.IndexFunc(ld.loans, func(l *loan) bool { return l.RunID == asked.RunID }); i >= 0 {
		l = ld.loans[i]
	}
	ld.mu.Unlock()
	if l != nil && l.stop != nil {
		l.stop()
		<-l.watched
	} else if l, err = ld.open(ctx, s, asked); err != nil { // an earlier process of the plugin has lent it
		return sdk.GitOutcome{}, err
	}
	ld.finish(context.WithoutCancel(ctx), l) // nobody else would
	ld.mu.Lock()
	defer ld.mu.Unlock()
	return l.outcome, nil
}

// finish merges what a run has left, and closes its loan.
func (ld *Lender) finish(ctx context.Context, l *loan) {
	var err error
	for _, f := range l.folders {
		err = errors.Join(err, ld.merge(ctx, l, f, ld.momentFor(l, f)))
		report, fault := f.CarryProtected(ctx, l.session, l.shared.Changes())
		err = errors.Join(err, fault, ld.note(l, report))
		if report.Unfinished() {
			err = errors.Join(err, ld.merge(ctx, l, f, ld.momentFor(l, f)))
		}
	}
	ld.adoptMade(ctx, l)
	if err != nil {
		_ = ld.note(l, private.Report{Refused: true, Remarks: []string{
			"what the command did to git may not be in the real repository yet; your next command tries again: " + err.Error(),
		}})
	}
	ld.mu.Lock()
	ld.loans = slices.DeleteFunc(ld.loans, func(other *loan) bool { return other == l })
	ld.mu.Unlock()
	for _, f := range l.folders {
		if l.Index != "" {
			_ = f.Remove() // the next agent removes one that is left
		}
	}
	runs.AfterResult(ctx, func() { _ = os.Remove(string(l.shared)) }) // unless it holds something for the recorder
}

// EndOwner removes the folders of an agent that has gone. It is a Plugin.OwnerEnded.
func (ld *Lender) EndOwner(_ context.Context, owner string) {
	ld.mu.Lock()
	defer ld.mu.Unlock()
	// They may hold what a stopped run has left, so the next agent in the repository merges them first.
	for key := range ld.folders {
		if key.owner == owner {
			delete(ld.folders, key)
		}
	}
	delete(ld.strangers, owner)
}

func gitDirOf(dir string) string { return filepath.Join(dir, ".git") }
