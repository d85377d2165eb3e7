package format

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxWindow is what the zstd program accepts unless it is told otherwise.
	maxWindow = 128 << 20
	// maxSpare bounds the bytes that no manifest counts: foreign entries, and padding at the end.
	maxSpare = 4 << 20
	// maxHeaders bounds what precedes one entry's content, long names and all.
	maxHeaders = 2 << 20
)

// A Reader reads a pack, which it does not trust. It must be closed.
type Reader struct {
	Manifest *Manifest
	// Progress, if set, is told the number of payload bytes read so far.
	Progress func(done int64)

	stream *stream
	tar    *tar.Reader
	done   int64
}

// NewReader reads the manifest, which may be of any version. Reading fails once ctx ends.
func NewReader(ctx context.Context, in io.Reader) (*Reader, error) {
	return newReader(ctx, in, zstd.WithDecoderLowmem(false))
}

// ReadManifest returns what [NewReader] reads, and decodes nothing ahead of it.
func ReadManifest(ctx context.Context, in io.Reader) (*Manifest, error) {
	r, err := newReader(ctx, in, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	r.Close()
	return r.Manifest, nil
}

func newReader(ctx context.Context, in io.Reader, tuning zstd.DOption) (*Reader, error) {
	decoder, err := zstd.NewReader(bufio.NewReaderSize(in, 64<<10), zstd.WithDecoderMaxWindow(maxWindow), tuning)
	if err != nil {
		return nil, err
	}
	r := &Reader{stream: &stream{ctx: ctx, decoder: decoder}}
	r.tar = tar.NewReader(r.stream)
	if r.Manifest, err = r.readManifest(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close frees the Reader, and leaves its source open.
func (r *Reader) Close() { r.stream.decoder.Close() }

func (r *Reader) readManifest() (*Manifest, error) {
	h, err := r.next()
	switch {
	case err != nil:
		return nil, err
	case h == nil || h.Name != manifestName || h.Typeflag != tar.TypeReg:
		return nil, corrupt("it does not begin with %s", manifestName)
	case h.Size > maxManifest:
		return nil, corrupt("%s is over 64 MiB", manifestName)
	}
	text, err := io.ReadAll(r.tar)
	if err != nil {
		return nil, r.blame(err)
	}
	return decodeManifest(text)
}

// next returns the next header, or nil at tar's end marker.
func (r *Reader) next() (*tar.Header, error) {
	r.stream.allowed = maxHeaders
	h, err := r.tar.Next()
	if err == io.EOF {
		return nil, nil
	} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
		return nil, r.blame(err)
	}
	r.stream.allowed = h.Size
	return h, nil
}

// Walk reads the payload, and calls visit, if it is not nil, for each entry,
// with a File's content. Paths are plain and come once, each after its folder
// and below nothing but folders, and they never add up to more than the
// manifest says. Yet the pack is sound only if Walk returns no error.
func (r *Reader) Walk(visit func(e Entry, content io.Reader) error) (*Index, error) {
	if err := r.Manifest.check(); err != nil {
		return nil, err
	}
	if visit == nil {
		visit = func(Entry, io.Reader) error { return nil }
	}
	index := &Index{manifest: r.Manifest, at: map[string]int{}}
	for {
		h, err := r.next()
		if err != nil {
			return nil, err
		} else if h == nil {
			break
		}
		if h.Name == sumsName && r.Manifest.Checksums != "" && !index.summed {
			if err := index.checkSums(r.tar); err != nil {
				return nil, r.blame(err)
			}
			continue
		}
		first := len(index.Entries)
		if err := index.add(h); err != nil {
			return nil, err
		}
		for i := first; i < len(index.Entries); i++ {
			if err := r.pass(&index.Entries[i], visit); err != nil {
				return nil, err
			}
		}
		if _, err := io.Copy(io.Discard, r.tar); err != nil {
			return nil, r.blame(err)
		}
	}
	// The last frame's own checksum comes after tar's end marker.
	if _, err := io.CopyN(io.Discard, r.stream.decoder, maxSpare); err == nil {
		return nil, corrupt("data follows its end")
	} else if !errors.Is(err, io.EOF) {
		return nil, r.blame(err)
	}
	return index, index.checkWhole()
}

func (r *Reader) pass(e *Entry, visit func(Entry, io.Reader) error) error {
	if e.Kind != File {
		return visit(*e, nil)
	}
	c := &content{r, e}
	if err := visit(*e, c); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, c)
	return err
}

// content reads the current file, and keeps its checksum.
type content struct {
	r *Reader
	e *Entry
}

func (c *content) Read(p []byte) (int, error) {
	n, err := c.r.tar.Read(p)
	c.e.Sum = Checksum(c.e.Sum, p[:n])
	c.r.done += int64(n)
	if c.r.Progress != nil {
		c.r.Progress(c.r.done)
	}
	// The holes of a sparse file are read without touching the stream.
	if err != nil && err != io.EOF || c.r.stream.ctx.Err() != nil {
		return 0, c.r.blame(err)
	}
	return n, err
}

// blame puts a failure to read down to the context, the disk or the pack.
func (r *Reader) blame(err error) error {
	if ended := r.stream.ctx.Err(); ended != nil {
		return ended
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return corrupt("it is truncated")
	}
	return corrupt("%v", err)
}

// A stream is the tar inside a pack. It has no clean end, so that only tar's
// own marker ends the archive.
type stream struct {
	ctx     context.Context
	decoder *zstd.Decoder
	allowed int64
}

func (s *stream) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.allowed < 0 {
		return 0, errors.New("an entry has endless headers")
	}
	n, err := s.decoder.Read(p)
	s.allowed -= int64(n)
	if errors.Is(err, io.EOF) {
		if n > 0 {
			return n, nil
		}
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
