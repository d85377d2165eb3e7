package restore

import (
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
)

const (
	batchBytes = 1 << 20
	batchFiles = 256
	maxWriters = 8
)

// An extractor puts entries on a stage. It makes folders and large files
// itself, and hands runs of small files to writers, which rarely meet in one folder.
type extractor struct {
	stage      *stage
	ctx        context.Context
	writers    *errgroup.Group
	filling    *batch
	full, free chan *batch
	buffer     []byte
}

// A batch holds files, and their contents end to end.
type batch struct {
	files []format.Entry
	data  []byte
}

func newExtractor(ctx context.Context, stage *stage) *extractor {
	writers := min(runtime.GOMAXPROCS(0), maxWriters)
	batches := 2*writers + 2
	x := &extractor{
		stage:   stage,
		filling: &batch{},
		full:    make(chan *batch, batches),
		free:    make(chan *batch, batches),
		buffer:  make([]byte, batchBytes),
	}
	for range batches - 1 {
		x.free <- &batch{}
	}
	x.writers, x.ctx = errgroup.WithContext(ctx)
	for range writers {
		x.writers.Go(x.writeBatches)
	}
	return x
}

func (x *extractor) add(e format.Entry, content io.Reader) error {
	tree := x.stage.tree
	switch {
	case e.Kind == format.Dir:
		return tree.Mkdir(e.Path, 0o700|e.Mode&0o777)
	case e.Kind == format.Link:
		return errors.Join(tree.Symlink(e.Path, e.Target), tree.SetModTime(e.Path, e.ModTime))
	case e.Kind == format.HardLink:
		return nil
	case e.Size > batchBytes:
		return x.stage.write(tree, e, func(w io.Writer) error {
			_, err := io.CopyBuffer(w, content, x.buffer)
			return err
		})
	}
	if len(x.filling.data)+int(e.Size) > batchBytes || len(x.filling.files) == batchFiles {
		x.full <- x.filling
		select {
		case x.filling = <-x.free:
		case <-x.ctx.Done():
			return context.Cause(x.ctx)
		}
	}
	b := x.filling
	if b.data == nil {
		b.data = make([]byte, 0, batchBytes)
	}
	start := len(b.data)
	b.files, b.data = append(b.files, e), b.data[:start+int(e.Size)]
	_, err := io.ReadFull(content, b.data[start:])
	return err
}

func (x *extractor) writeBatches() error {
	tree, err := disk.Open(x.stage.path)
	if err != nil {
		return err
	}
	defer tree.Close()
	for b := range x.full {
		data := b.data
		for _, e := range b.files {
			err := x.stage.write(tree, e, func(w io.Writer) error {
				_, err := w.Write(data[:e.Size])
				return err
			})
			if err != nil {
				return err
			}
			data = data[e.Size:]
		}
		b.files, b.data = b.files[:0], b.data[:0]
		x.free <- b
	}
	return nil
}

// finish waits for the writers. It returns walkErr, the outcome of adding the entries, or else theirs.
func (x *extractor) finish(walkErr error) error {
	if walkErr == nil {
		x.full <- x.filling
	}
	close(x.full)
	if err := x.writers.Wait(); walkErr == nil {
		return err
	}
	return walkErr
}
