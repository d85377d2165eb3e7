package git

import (
	"context"
	"errors"
	"strings"

	"github.com/lds/lds/sdk"
)

// A PatchedIndex is a scratch index that holds HEAD with a patch applied. A
// commit through its Repo holds just that patch.
type PatchedIndex struct {
	*Repo
	// Paths are the files that the patch changes.
	Paths []string

	copy     IndexCopy
	checkout *Repo
}

// Patched applies a unified diff to HEAD, in a scratch index. Discard it when done.
func (r *Repo) Patched(ctx context.Context, patch string) (*PatchedIndex, error) {
	index, err := r.CopyIndex()
	if err != nil {
		return nil, err
	}
	p := &PatchedIndex{Repo: r.withIndex(index.path()), copy: index, checkout: r}
	if err := p.apply(ctx, patch); err != nil {
		p.Discard()
		return nil, err
	}
	return p, nil
}

func (p *PatchedIndex) apply(ctx context.Context, patch string) error {
	head, err := p.HeadOrEmpty(ctx)
	if err != nil {
		return err
	}
	if _, err := p.write(ctx, "read-tree", "--reset", head); err != nil {
		return err
	}
	if !strings.HasSuffix(patch, "\n") {
		patch += "\n"
	}
	// Hunks are often cut from a longer diff by hand, so their counts are not trusted.
	args := []string{"apply", "--cached", "--recount", "--whitespace=nowarn", "-"}
	_, err = p.run(ctx, command{args: args, writes: true, stdin: patch})
	if f, ok := errors.AsType[*failure](err); ok {
		const message = "patch does not apply to HEAD: %s\nGive hunks as git_diff prints them, under their file's header"
		return sdk.Errorf(sdk.CodeInvalidArgument, message, f.output)
	}
	if err != nil {
		return err
	}
	p.Paths, err = p.StagedPaths(ctx)
	return err
}

// NotPlainFiles returns the paths that the patch leaves as symlinks or submodules.
func (p *PatchedIndex) NotPlainFiles(ctx context.Context) ([]string, error) {
	index, err := p.readEntries(ctx, p.Paths...)
	var paths []string
	for _, path := range p.Paths {
		if len(index[path]) > 0 && !strings.HasPrefix(index[path][0], "100") {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Publish gives the checkout's own index what the scratch one has at paths.
func (p *PatchedIndex) Publish(ctx context.Context, paths []string) error {
	index, err := p.readEntries(ctx, paths...)
	if err != nil {
		return err
	}
	return p.checkout.writeEntries(ctx, index, paths)
}

// Discard deletes the scratch index.
func (p *PatchedIndex) Discard() { p.copy.Discard() }
