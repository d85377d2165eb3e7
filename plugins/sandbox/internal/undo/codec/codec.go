// Package codec writes and reads the numbers and strings that the history's
// files are made of. JSON cannot hold a name that is not UTF-8, and a gob
// takes many times longer to read.
package codec

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed means that data ended early, or went on past its end.
var ErrMalformed = errors.New("the data is malformed")

// A Codec either writes values to its data or reads them from it. Each method
// takes a pointer and does whichever applies, so one function describes a format.
type Codec struct {
	data            []byte
	reading, failed bool
}

// NewWriter returns a Codec that writes.
func NewWriter() *Codec { return &Codec{} }

// NewReader returns a Codec that reads data.
func NewReader(data []byte) *Codec { return &Codec{data: data, reading: true} }

// Data returns what has been written.
func (c *Codec) Data() []byte { return c.data }

// Finish reports whether reading went well and used all of the data.
func (c *Codec) Finish() error {
	if c.failed || len(c.data) > 0 {
		return ErrMalformed
	}
	return nil
}

// Int writes or reads a number.
func Int[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Codec, value *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*value))
		return
	}
	number, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.data, c.failed = nil, true
		return
	}
	*value, c.data = T(number), c.data[size:]
}

// Bool writes or reads a truth value.
func (c *Codec) Bool(value *bool) {
	var number uint8
	if *value {
		number = 1
	}
	Int(c, &number)
	if c.reading {
		*value = number != 0
	}
}

// Fixed writes or reads as many bytes as value has.
func (c *Codec) Fixed(value []byte) {
	if c.reading {
		copy(value, c.take(uint64(len(value))))
	} else {
		c.data = append(c.data, value...)
	}
}

// String writes or reads a string of any bytes.
func (c *Codec) String(value *string) {
	length := uint64(len(*value))
	Int(c, &length)
	if c.reading {
		*value = string(c.take(length))
	} else {
		c.data = append(c.data, *value...)
	}
}

// List writes or reads a slice, each element by way of each.
func List[T any](c *Codec, list *[]T, each func(*Codec, *T)) {
	length := uint64(len(*list))
	Int(c, &length)
	// The list grows as it is read, so a false length cannot claim memory.
	for i := uint64(0); i < length && !c.failed; i++ {
		if c.reading {
			*list = append(*list, *new(T))
		}
		each(c, &(*list)[i])
	}
}

func (c *Codec) take(length uint64) (taken []byte) {
	if length > uint64(len(c.data)) {
		c.data, c.failed = nil, true
		return nil
	}
	taken, c.data = c.data[:length], c.data[length:]
	return taken
}

// More reports whether there is more to write or read. With it a format can gain fields at its end.
func (c *Codec) More() bool { return !c.reading || len(c.data) > 0 }

// Failed reports whether the data ended in the middle of a value.
func (c *Codec) Failed() bool { return c.failed }
