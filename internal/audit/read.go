package audit

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

const followInterval = 200 * time.Millisecond

// A Reader goes through a Log from its oldest record, across rotations. It
// passes over a line that a full disk has left unfinished.
type Reader struct {
	log     Log
	file    *os.File
	lines   *bufio.Reader
	partial []byte
}

// NewReader returns a Reader, which must be closed.
func (l Log) NewReader() *Reader {
	r := &Reader{log: l}
	_ = r.open(l.previous()) // there may be none
	return r
}

// Close frees the Reader's file.
func (r *Reader) Close() { _ = r.file.Close() }

func (r *Reader) open(path string) error {
	file, err := os.Open(path)
	if err == nil {
		r.Close()
		r.file, r.lines, r.partial = file, bufio.NewReader(file), nil
	}
	return err
}

// Read returns the records that have been added since it was last called.
func (r *Reader) Read() (records []Record, err error) {
	for {
		// Looking first means that the end of a rotated file is not missed.
		held, _ := r.file.Stat()
		current, _ := os.Stat(r.log.path)
		if records, err = r.readFile(records); err != nil || os.SameFile(held, current) {
			return records, err
		}
		if err := r.open(r.log.path); errors.Is(err, fs.ErrNotExist) {
			return records, nil
		} else if err != nil {
			return records, err
		}
	}
}

func (r *Reader) readFile(records []Record) ([]Record, error) {
	for r.file != nil {
		part, err := r.lines.ReadBytes('\n')
		r.partial = append(r.partial, part...)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return records, err
		}
		var record Record
		if json.Unmarshal(r.partial, &record) == nil {
			records = append(records, record)
		}
		r.partial = nil
	}
	return records, nil
}

// Follow passes on new records until ctx ends or show fails.
func (r *Reader) Follow(ctx context.Context, show func([]Record) error) error {
	for ticks := time.Tick(followInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		r.log.CollectUnfinished()
		records, err := r.Read()
		if err := errors.Join(err, show(records)); err != nil {
			return err
		}
	}
}
