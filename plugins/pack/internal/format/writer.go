package format

import (
	"archive/tar"
	"io"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A Writer writes a pack. It must be closed.
type Writer struct {
	frames *frameWriter
	tar    *tar.Writer
	sums   []byte
	buffer []byte
}

// NewWriter starts a pack of format [Version], with checksums, at a level of the zstd program.
func NewWriter(out io.Writer, m Manifest, level int) (*Writer, error) {
	m.FormatVersion, m.Checksums = Version, sumsLayout
	text, err := m.encode()
	if err != nil {
		return nil, err
	}
	frames, err := newFrameWriter(out, level)
	if err != nil {
		return nil, err
	}
	w := &Writer{frames: frames, tar: tar.NewWriter(frames), buffer: make([]byte, 128<<10)}
	if err = w.addOwn(manifestName, text); err == nil {
		// In a frame of its own, the manifest is quick to read.
		err = frames.endFrame()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Add writes an entry, which must come after its folder's. It reads a File's
// Size in bytes from content, and returns [io.ErrUnexpectedEOF] if there are fewer.
func (w *Writer) Add(e Entry, content io.Reader) error {
	if !plain(e.Path) {
		return sdk.Errorf(sdk.CodeTooLarge, "the path %s is too long for a pack; shorten it", clip.Line(e.Path, 300))
	}
	h := tar.Header{
		Format:  tar.FormatGNU,
		Name:    payloadName + "/" + e.Path,
		Mode:    int64(e.Mode),
		ModTime: time.Unix(e.ModTime, 0),
	}
	var sum uint32
	switch e.Kind {
	case Dir:
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
		return w.tar.WriteHeader(&h)
	case Link:
		h.Typeflag, h.Linkname, h.Mode, sum = tar.TypeSymlink, e.Target, 0o777, Checksum(0, []byte(e.Target))
	default:
		h.Typeflag, h.Size = tar.TypeReg, e.Size
	}
	if err := w.tar.WriteHeader(&h); err != nil {
		return err
	}
	for left := h.Size; left > 0; {
		part := w.buffer[:min(left, int64(len(w.buffer)))]
		if _, err := io.ReadFull(content, part); err == io.EOF {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		if _, err := w.tar.Write(part); err != nil {
			return err
		}
		sum, left = Checksum(sum, part), left-int64(len(part))
	}
	w.sums = appendSum(w.sums, e.Path, sum)
	return nil
}

// Finish completes the pack.
func (w *Writer) Finish() error {
	if err := w.addOwn(sumsName, w.sums); err != nil {
		return err
	}
	if err := w.tar.Close(); err != nil {
		return err
	}
	return w.frames.finish()
}

// Close ends the Writer's work, whether or not the pack is complete.
func (w *Writer) Close() { w.frames.wait() }

func (w *Writer) addOwn(name string, data []byte) error {
	h := tar.Header{
		Format:   tar.FormatGNU,
		Typeflag: tar.TypeReg,
		Name:     name,
		Mode:     0o644,
		Size:     int64(len(data)),
		ModTime:  time.Now(),
	}
	if err := w.tar.WriteHeader(&h); err != nil {
		return err
	}
	_, err := w.tar.Write(data)
	return err
}
