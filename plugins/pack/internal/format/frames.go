package format

import (
	"io"
	"runtime"

	"github.com/klauspost/compress/zstd"
)

const (
	frameSize = 4 << 20
	// maxEncoders bounds memory on a machine with many cores.
	maxEncoders = 5
)

// A frameWriter compresses what it is given as a run of zstd frames, several at a time.
type frameWriter struct {
	out     io.Writer
	encoder *zstd.Encoder
	filling *frame
	// busy holds the frames being compressed, oldest first, up to limit of them.
	busy  []*frame
	limit int
}

type frame struct {
	plain, packed []byte
	done          chan struct{}
}

func newFrameWriter(out io.Writer, level int) (*frameWriter, error) {
	speed, encoders := zstd.EncoderLevelFromZstd(level), min(runtime.GOMAXPROCS(0), maxEncoders)
	if speed == zstd.SpeedBestCompression {
		encoders = 1 // each takes about 80 MB
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderConcurrency(encoders),
		zstd.WithWindowSize(frameSize), zstd.WithLowerEncoderMem(true))
	return &frameWriter{out: out, encoder: encoder, filling: newFrame(), limit: encoders + 2}, err
}

func newFrame() *frame { return &frame{plain: make([]byte, 0, frameSize)} }

func (w *frameWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), frameSize-len(w.filling.plain))
		w.filling.plain, rest = append(w.filling.plain, rest[:n]...), rest[n:]
		if len(w.filling.plain) == frameSize {
			if err := w.endFrame(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

// endFrame starts to compress what has been written.
func (w *frameWriter) endFrame() error {
	f := w.filling
	f.done = make(chan struct{})
	go func() {
		defer close(f.done)
		if size := w.encoder.MaxEncodedSize(len(f.plain)); cap(f.packed) < size {
			f.packed = make([]byte, size)
		}
		f.packed = w.encoder.EncodeAll(f.plain, f.packed[:0])
	}()
	w.busy = append(w.busy, f)
	if len(w.busy) < w.limit {
		w.filling = newFrame()
		return nil
	}
	oldest := w.busy[0]
	<-oldest.done
	w.busy, w.filling, oldest.plain = w.busy[1:], oldest, oldest.plain[:0]
	_, err := w.out.Write(oldest.packed)
	return err
}

// finish writes out all that is pending.
func (w *frameWriter) finish() error {
	if err := w.endFrame(); err != nil {
		return err
	}
	for _, f := range w.busy {
		<-f.done
		if _, err := w.out.Write(f.packed); err != nil {
			return err
		}
	}
	return nil
}

// wait returns when no frame is being compressed.
func (w *frameWriter) wait() {
	for _, f := range w.busy {
		<-f.done
	}
}
