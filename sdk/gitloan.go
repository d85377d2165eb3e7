package sdk

import (
	"context"
	"errors"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A GitLoan names a confined run that is to be able to write to git.
type GitLoan struct {
	// RunID is that of the run's log, and Dir the absolute folder that it starts in.
	RunID, Dir string
	// Index is set for a git hook. It is the absolute path of the index that git has given the hook.
	Index string
}

// A GitOutcome tells how what a run did to git was taken.
type GitOutcome struct {
	// Remarks are sentences for the agent.
	Remarks []string
	// Refused means that something which the run's git reported as done is not done.
	Refused bool
}

// A GitLender gives confined runs, to which the real git folder is read-only, one of their own. One installed plugin
// provides it. Its process may be replaced between Lend and Collect, and Collect never comes if the host is killed.
type GitLender interface {
	// Lend returns flags to add to the wrapper of the run's programs.
	Lend(ctx context.Context, s *Session, loan GitLoan) ([]string, error)
	// Collect brings what the run did into the real repository.
	Collect(ctx context.Context, s *Session, loan GitLoan) (GitOutcome, error)
}

// BorrowGit asks, through the host, for the flags that let a run's programs write to git. Call collect once when
// they have ended; it works after ctx has. With no plugin that is a [GitLender] there are no flags.
func BorrowGit(ctx context.Context, s *Session, loan GitLoan) (flags []string, collect func() GitOutcome) {
	ctx = context.WithoutCancel(ctx)
	ask := func(collect bool) (*pluginv1.LendGitResponse, error) {
		req := &pluginv1.LendGitRequest{
			Session: s.wire, RunId: loan.RunID, Dir: validText(loan.Dir), Index: validText(loan.Index), Collect: collect,
		}
		answer, err := askHost(ctx, s, &pluginv1.HostRequest{Request: &pluginv1.HostRequest_LendGit{LendGit: req}})
		if fault := answer.GetLendGit().GetFault(); fault != "" {
			err = errors.New(fault)
		}
		return answer.GetLendGit(), err
	}
	lent, err := ask(false)
	return lent.GetFlags(), func() GitOutcome {
		if err != nil && !errors.Is(err, errNoHost) {
			return GitOutcome{Remarks: []string{"this command could read .git, but not write it: " + err.Error()}}
		}
		if len(lent.GetFlags()) == 0 {
			return GitOutcome{}
		}
		// What was lent is on disk, so a new process of a lender that has died can collect it.
		collected, err := ask(true)
		if err != nil {
			collected, err = ask(true)
		}
		if errors.Is(err, context.Canceled) {
			return GitOutcome{} // this plugin is exiting, and the lender collects a run that has ended by itself
		}
		if err != nil {
			return GitOutcome{Remarks: []string{
				"what the command did to git may not be in the real repository until your next one: " + err.Error(),
			}}
		}
		return GitOutcome{Remarks: collected.GetRemarks(), Refused: collected.GetRefused()}
	}
}

// LendGit implements the protocol.
func (s *server) LendGit(ctx context.Context, req *pluginv1.LendGitRequest) (*pluginv1.LendGitResponse, error) {
	if s.plugin.GitLender == nil {
		return s.UnimplementedCoordinationServiceServer.LendGit(ctx, req)
	}
	s.busy.add()
	defer s.busy.done()
	var flags []string
	var outcome GitOutcome
	err := func() (err error) {
		defer s.contain("lending a git folder", &err)
		session := sessionFromProto(req.GetSession())
		loan := GitLoan{RunID: req.GetRunId(), Dir: req.GetDir(), Index: req.GetIndex()}
		if req.GetCollect() {
			outcome, err = s.plugin.GitLender.Collect(s.bind(ctx), session, loan)
		} else {
			flags, err = s.plugin.GitLender.Lend(s.bind(ctx), session, loan)
		}
		return err
	}()
	if err != nil {
		return &pluginv1.LendGitResponse{Fault: validText(err.Error())}, nil
	}
	return &pluginv1.LendGitResponse{
		Flags:   validTexts(flags),
		Remarks: validTexts(outcome.Remarks),
		Refused: outcome.Refused,
	}, nil
}
