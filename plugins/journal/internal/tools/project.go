package tools

import (
	"context"

	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// A project is the setting of one call: the session, with the journal's project as its root.
type project struct {
	ctx     context.Context
	session *sdk.Session
	// own says that this is the root of the session itself.
	own bool
}

type rooted interface {
	project(context.Context, *sdk.Session) (project, error)
}

// inProject is the argument that every tool takes.
type inProject struct {
	ProjectRoot string `json:"project_root,omitempty" desc:"Another project's folder; default: the root"`
}

func (in inProject) project(ctx context.Context, s *sdk.Session) (project, error) {
	if in.ProjectRoot == "" {
		return project{ctx, s, true}, nil
	}
	root, err := roots.Resolve(s, in.ProjectRoot)
	moved := *s
	moved.Root = root
	return project{ctx, &moved, root == s.Root}, err
}

func (p project) scope() *files.Scope { return files.NewScope(p.ctx, p.session) }

// view returns what fn finds in the journal.
func view[T any](p project, fn func(*database.Tx) (T, error)) (T, error) {
	return transact(database.View, p, fn)
}

// update is view for a change, as [database.Update] describes.
func update[T any](p project, fn func(*database.Tx) (T, error)) (T, error) {
	return transact(database.Update, p, fn)
}

func transact[T any](
	run func(context.Context, *sdk.Session, func(*database.Tx) error) error,
	p project,
	fn func(*database.Tx) (T, error),
) (out T, err error) {
	err = run(p.ctx, p.session, func(tx *database.Tx) (err error) {
		out, err = fn(tx)
		return err
	})
	return out, err
}
