// Package create writes a pack of a project.
//
// A killed process can leave a .lds-unfinished-*.pack, which is safe to delete.
package create

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/plugins/pack/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol"
)

// CodeSourceChanged is the error code for a project that does not hold still.
const CodeSourceChanged = "source_changed"

// attempts is how often a pack is begun before a changing project is given up on.
const attempts = 3

// A Request says what to pack, and where to.
type Request struct {
	survey.Request
	// Out is absolute, with links resolved.
	Out           string
	Level         int
	Force, DryRun bool
	// Progress is told how many of the project's bytes have been read.
	Progress func(done, total int64)
	// Vouch, if set, is given the SHA-256 of the finished pack.
	Vouch func(digest []byte) error
}

// A Result tells of a pack that was, or would be, written.
type Result struct {
	OutPath         string `json:"out_path"`
	DryRun          bool   `json:"dry_run"`
	CompressedBytes int64  `json:"compressed_bytes"`
	format.Lists
}

// Run writes the pack. On failure, Out is as it was.
func Run(ctx context.Context, s *sdk.Session, req Request) (*Result, error) {
	if info, err := os.Lstat(req.Out); err == nil && !info.Mode().IsRegular() {
		return nil, sdk.Errorf(sdk.CodeAlreadyExists, "%s exists and is not a regular file; name a file for the pack",
			req.Out)
	} else if err == nil && !req.Force && !req.DryRun {
		return nil, exists(req.Out)
	}
	tree, err := disk.Open(req.Root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	withhold := req.Withhold
	req.Withhold = func(path string) string {
		if path == req.Out {
			return "earlier pack"
		} else if withhold != nil {
			return withhold(path)
		}
		return ""
	}
	for attempt := 1; ; attempt++ {
		found, err := survey.Take(ctx, s, tree, req.Request)
		if err != nil {
			return nil, err
		}
		result := &Result{OutPath: req.Out, DryRun: req.DryRun, Lists: found.Lists}
		if req.DryRun {
			if !req.Force && disk.Exists(req.Out) {
				result.Warnings = append(result.Warnings, exists(req.Out).Error())
			}
			return result, nil
		}
		digest := sha256.New()
		result.CompressedBytes, err = publish(req, func(out io.Writer) error {
			if req.Vouch != nil {
				out = io.MultiWriter(out, digest)
			}
			return write(ctx, out, tree, found, req)
		})
		if err == nil {
			if req.Vouch != nil {
				if err := req.Vouch(digest.Sum(nil)); err != nil {
					result.Warnings = append(
						result.Warnings,
						"the pack is written, but pack_restore may refuse it in strict mode, "+
							"since it could not be recorded: "+err.Error(),
					)
				}
			}
			return result, nil
		} else if attempt == attempts || sdk.AsError(err).Code != CodeSourceChanged {
			return nil, err
		}
	}
}

func exists(out string) error {
	return sdk.Errorf(sdk.CodeAlreadyExists,
		"%s already exists; name another file, or replace it with `lds pack create --force`", out)
}

// publish has fill write a file beside Out, gives it that name when it is whole, and returns its size.
func publish(req Request, fill func(io.Writer) error) (int64, error) {
	dir := filepath.Dir(req.Out)
	// The ending keeps what a killed run leaves out of later packs.
	f, err := os.CreateTemp(disk.Nearest(dir), ".lds-unfinished-*.pack")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	err = fill(disk.Eager(f))
	size, seekErr := f.Seek(0, io.SeekCurrent)
	if err == nil {
		err = errors.Join(seekErr, f.Sync(), os.MkdirAll(dir, 0o777))
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return 0, err
	}
	// A link never replaces a file, but not every file system can make one.
	if !req.Force {
		if os.Link(f.Name(), req.Out) == nil {
			return size, nil
		} else if disk.Exists(req.Out) {
			return 0, exists(req.Out)
		}
	}
	return size, os.Rename(f.Name(), req.Out)
}

func write(ctx context.Context, out io.Writer, tree *disk.Tree, found *survey.Survey, req Request) error {
	root, err := tree.Stat("")
	if err != nil {
		return err
	}
	manifest := format.Manifest{
		CreatedAt: time.Now().UTC().Format(time.RFC3339), SourceRoot: req.Root, ProjectName: filepath.Base(req.Root),
		LDSVersion: protocol.BuildVersion(), RootMode: root.Mode, Lists: found.Lists,
	}
	w, err := format.NewWriter(out, manifest, req.Level)
	if err != nil {
		return err
	}
	defer w.Close()
	m := &meter{ctx: ctx, total: found.Lists.Stats.TotalBytes, progress: req.Progress}
	for _, item := range found.Items {
		e := format.Entry{Path: item.Path, Target: item.Target, Mode: item.Mode, ModTime: item.ModTime}
		switch item.Type {
		case fs.ModeDir:
			e.Kind = format.Dir
			err = w.Add(e, nil)
		case fs.ModeSymlink:
			e.Kind = format.Link
			err = w.Add(e, nil)
		default:
			e.Kind, e.Size = format.File, item.Size
			if item.Content != nil {
				m.content = bytes.NewReader(item.Content)
				err = w.Add(e, m)
				break
			}
			var after disk.Info
			after, err = tree.Read(item.Path, func(content io.Reader) error {
				m.content = content
				return w.Add(e, m)
			})
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && after != item.Info {
				err = sdk.Errorf(
					CodeSourceChanged,
					"%s changed while it was being packed, and the project did not hold still in %d tries; "+
						"stop what writes to it, and try again",
					item.Path,
					attempts,
				)
			}
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(w.Finish(), ctx.Err())
}

// A meter reads one file after another, reports progress, and stops when its context ends.
type meter struct {
	ctx         context.Context
	content     io.Reader
	done, total int64
	progress    func(done, total int64)
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.content.Read(p)
	m.done += int64(n)
	m.progress(m.done, m.total)
	return n, err
}
