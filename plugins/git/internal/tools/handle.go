package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// where is the argument that chooses a checkout.
type where struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"The path or name of the worktree to act in; default: the session's root"`
}

func (w where) dir() string { return w.WorkingDir }

type located interface{ dir() string }

// An action is a tool's code, given the checkout that its arguments chose.
type action[In, Out any] func(context.Context, *workspace.Workspace, In) (Out, error)

// reading makes a handler of an action that needs no lock.
func reading[In located, Out any](act action[In, Out]) sdk.Handler {
	return opening(act, func(_ context.Context, s *sdk.Session, in In) (*workspace.Workspace, error) {
		return workspace.Read(s, in.dir())
	})
}

// writing makes a handler of an action that changes one checkout.
func writing[In located, Out any](act action[In, Out]) sdk.Handler {
	return opening(act, func(ctx context.Context, s *sdk.Session, in In) (*workspace.Workspace, error) {
		return workspace.Write(ctx, s, in.dir())
	})
}

// writingShared makes a handler of an action that changes one checkout, and what all share.
func writingShared[In located, Out any](act action[In, Out]) sdk.Handler {
	return opening(act, func(ctx context.Context, s *sdk.Session, in In) (*workspace.Workspace, error) {
		return workspace.WriteShared(ctx, s, in.dir())
	})
}

// managing makes a handler of an action that changes only what all checkouts share.
func managing[In, Out any](act action[In, Out]) sdk.Handler {
	return opening(act, func(ctx context.Context, s *sdk.Session, _ In) (*workspace.Workspace, error) {
		return workspace.Manage(ctx, s)
	})
}

func opening[In, Out any](
	act action[In, Out],
	open func(context.Context, *sdk.Session, In) (*workspace.Workspace, error),
) sdk.Handler {
	return sdk.Handle(func(ctx context.Context, s *sdk.Session, in In) (out Out, err error) {
		w, err := open(ctx, s, in)
		if err != nil {
			return out, inAgentsTerms(s, err)
		}
		defer w.Close()
		out, err = act(ctx, w, in)
		return out, inAgentsTerms(s, err)
	})
}

// nullable returns nil for the empty string.
func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// aboutFiles returns an error with files in its details. format has one %s,
// for the first few of them.
func aboutFiles(code, format string, files []string) *sdk.Error {
	return sdk.Errorf(code, format, firstFew(files)).WithDetails(struct {
		Files []string `json:"files"`
	}{files})
}
