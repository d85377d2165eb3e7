// Package restore reads packs: to describe them, to check them and to unpack them.
//
// A killed restore can leave a .lds-restore-* folder, which is safe to delete. If the disk fails while a forced
// restore replaces files, the restore is partial, and says so.
//
// A copy takes no worktree from an original that still uses it, and reports that as a conflict. A copy of a linked
// worktree shares its original's index and branch.
package restore

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk"
)

// A Request says what to unpack, and where. Its paths are absolute, with links resolved.
type Request struct {
	Archive, Dest string
	Force, DryRun bool
	// Progress is told how many of the project's bytes have been read.
	Progress func(done, total int64)

	// Protected reports whether a file at a path from Dest decides what may run.
	Protected func(path string) bool
	// MayRewire, if set, refuses a checkout outside Dest whose pointer may not be written.
	MayRewire func(checkout string) error
	// Admit, if set, can refuse a sound pack before anything of it is in place.
	// If Hash is set, it gets the SHA-256 of the very bytes that were read.
	Admit func(digest []byte, index *format.Index, result *Result) error
	Hash  bool
}

// Run restores a pack. One that is refused leaves the destination as it was.
func Run(ctx context.Context, s *sdk.Session, req Request) (*Result, error) {
	info, err := os.Lstat(req.Dest)
	exists := err == nil
	switch {
	case exists && !req.Force && !req.DryRun:
		return nil, destinationExists(req.Dest)
	case exists && !info.IsDir():
		return nil, sdk.Errorf(sdk.CodeAlreadyExists, "destination already exists, and is not a folder: %s; name another",
			req.Dest)
	case !exists && !errors.Is(err, os.ErrNotExist):
		return nil, err
	}
	if exists || req.DryRun {
		// The stage for an existing folder lies inside it, so the pack is judged first.
		p, err := prepare(ctx, s, req, exists, nil)
		if err != nil {
			return nil, err
		} else if req.DryRun {
			return p.result, nil
		}
	}
	stage, err := newStage(disk.Nearest(req.Dest))
	if err != nil {
		return nil, err
	}
	defer stage.remove()
	p, err := prepare(ctx, s, req, exists, stage)
	if err != nil {
		return nil, err
	}
	if err := p.commit(stage); err != nil {
		return nil, err
	}
	// Only a dry run has these, and they call for no action now.
	p.result.WouldOverwrite, p.result.WouldRemain = nil, nil
	p.result.conclude()
	return p.result, nil
}

func destinationExists(dest string) error {
	return sdk.Errorf(sdk.CodeAlreadyExists,
		"destination already exists: %s; name a new folder, or restore over it with `lds pack restore --force`", dest)
}

// A plan is a sound pack, and what restoring it will do.
type plan struct {
	Request
	manifest *format.Manifest
	index    *format.Index
	gitFiles *gitFiles
	// inside holds the pointers to write, by their paths from Dest.
	inside  map[string]string
	outside []pointer
	result  *Result
}

// prepare reads the whole pack, onto the stage if there is one.
func prepare(ctx context.Context, s *sdk.Session, req Request, exists bool, stage *stage) (*plan, error) {
	f, err := openArchive(req.Archive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	source, digest := io.Reader(f), sha256.New()
	if req.Hash {
		source = io.TeeReader(f, digest)
	}
	r, err := newReader(ctx, source, req.Progress)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	p := &plan{
		Request:  req,
		manifest: r.Manifest,
		gitFiles: &gitFiles{text: map[string]string{}},
		inside:   map[string]string{},
	}
	if stage == nil {
		p.index, err = r.Walk(p.gitFiles.keeping(func(format.Entry, io.Reader) error { return nil }))
	} else {
		x := newExtractor(ctx, stage)
		p.index, err = r.Walk(p.gitFiles.keeping(x.add))
		err = x.finish(err)
	}
	if err != nil {
		return nil, err
	}
	p.report(exists)
	if exists {
		if err := p.compareWithDest(); err != nil {
			return nil, err
		}
	}
	p.rewire()
	p.findDangling()
	p.audit(ctx, s)
	p.result.conclude()
	if req.Admit != nil {
		if err := req.Admit(digest.Sum(nil), p.index, p.result); err != nil {
			return nil, err
		}
	}
	return p, ctx.Err()
}

func openArchive(path string) (*os.File, error) {
	f, err := disk.OpenRegular(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, sdk.Errorf(sdk.CodeNotFound, "there is no pack at %s; check the path", path)
	}
	return f, err
}

func newReader(ctx context.Context, source io.Reader, progress func(done, total int64)) (*format.Reader, error) {
	r, err := format.NewReader(ctx, source)
	if err == nil {
		r.Progress = func(done int64) { progress(done, r.Manifest.Stats.TotalBytes) }
	}
	return r, err
}
