package runs

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"

	"github.com/lds/lds/internal/secrets"
)

// A stream is kept as numbered files of segmentSize bytes. The first and the
// last keptSegments stay, and those between are deleted as it grows.
const (
	segmentSize  = 8 << 20
	keptSegments = 2
)

// Stream names one of a run's two outputs.
type Stream int

// The streams.
const (
	Stdout Stream = iota
	Stderr
)

func (s Stream) String() string { return [...]string{"stdout", "stderr"}[s] }

func (r *Record) base(s Stream) string { return filepath.Join(r.folder, s.String()+".") }

func segment(base string, n int64) string { return base + strconv.FormatInt(n, 10) }

// A spool writes one stream. A full disk costs the output, and not the run:
// Write never fails, and close tells.
type spool struct {
	base string
	// root is the project whose secrets are masked.
	root   string
	masked secrets.Stream
	size   int64
	file   *os.File
	// midLine says that the last line has no end yet.
	midLine bool
	err     error
}

func (s *spool) Write(p []byte) (int, error) {
	s.store(s.masked.Next(secrets.Of(s.root, nil), p))
	return len(p), nil
}

// flush stores what was held back as the possible start of a secret. Call it when a program has ended.
func (s *spool) flush() { s.store(s.masked.Flush(secrets.Of(s.root, nil))) }

func (s *spool) store(p []byte) {
	for rest := p; len(rest) > 0 && s.err == nil; {
		if s.size%segmentSize == 0 {
			s.err = s.rotate()
			if s.err != nil {
				break
			}
		}
		var n int
		n, s.err = s.file.Write(rest[:min(int64(len(rest)), segmentSize-s.size%segmentSize)])
		s.size, rest, s.midLine = s.size+int64(n), rest[n:], p[len(p)-1] != '\n'
	}
}

func (s *spool) rotate() (err error) {
	if err := s.close(); err != nil {
		return err
	}
	n := s.size / segmentSize
	s.file, err = os.OpenFile(segment(s.base, n), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if old := n - keptSegments; old >= keptSegments {
		return os.Remove(segment(s.base, old))
	}
	return nil
}

// remark adds a line of lds's own.
func (s *spool) remark(line string) {
	if s.midLine {
		line = "\n" + line
	}
	_, _ = s.Write([]byte(line + "\n"))
	s.flush()
}

func (s *spool) close() (err error) {
	if s.file != nil {
		err, s.file = s.file.Close(), nil
	}
	return cmp.Or(s.err, err)
}
