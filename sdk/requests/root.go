package requests

import (
	"cmp"
	"context"
	"errors"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// Root is [roots.Resolve] that asks a person for a folder in another project.
func Root(ctx context.Context, s *sdk.Session, path string) (string, error) {
	dir, err := roots.Resolve(s, path)
	if !errors.Is(err, roots.ErrOtherProject) {
		return dir, err
	}
	dir = roots.Real(roots.Abs(cmp.Or(s.Root, s.LaunchRoot), path))
	if err := Ask(ctx, s, Request{Kind: Project, Subject: dir, Text: "work in another project, " + dir}); err != nil {
		return "", err
	}
	return dir, nil
}
