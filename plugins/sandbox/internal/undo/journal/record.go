package journal

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/roots"
)

// Kind says what a [Record] tells of. The numbers are stored.
type Kind uint8

const (
	// Changed is a change to a path, or a rename.
	Changed Kind = iota + 1
	// unchanged takes back the Changed record with the same number.
	unchanged
	// NoRoom is a change that was refused, as there was no room to save the file.
	NoRoom
	// MovedOut is a .git that the run made. It was moved to the file that Before.Kept names.
	MovedOut
)

// These are Losses: of a folder whose content is not covered, and of a file on a full disk.
const (
	Rebuildable = "a folder that can be rebuilt"
	Freed       = "deleted to free the full disk"
)

// A Record is an entry of a journal. A later one with the same number replaces it.
type Record struct {
	Kind   Kind
	number int
	// Area is an index in the Run's Areas.
	Area int
	// Op's At is when the run first touched the path.
	history.Op
	// Last is when it last did, and Until when After was seen. If Until is 0, the
	// change was still in progress.
	Last, Until int64
	// Vacated and Refilled are the last span in which the run had deleted the path, and had not touched it again.
	Vacated, Refilled int64
	// Inode is that of what a rename moves.
	Inode uint64
	// Loss, if set, says why Before was not saved.
	Loss string
}

func (r *Record) describe(c *codec.Codec) {
	codec.Int(c, &r.Kind)
	codec.Int(c, &r.number)
	codec.Int(c, &r.Area)
	c.String(&r.Path)
	c.String(&r.To)
	history.DescribeState(c, &r.Before)
	history.DescribeState(c, &r.After)
	for _, time := range []*int64{&r.At, &r.Last, &r.Until, &r.Vacated, &r.Refilled} {
		codec.Int(c, time)
	}
	codec.Int(c, &r.Inode)
	c.String(&r.Loss)
}

// On the disk a record follows its length and its CRC-32.
const headerSize = 8

func (r *Record) appendTo(data []byte) []byte {
	writer := codec.NewWriter()
	r.describe(writer)
	data = binary.BigEndian.AppendUint32(data, uint32(len(writer.Data())))
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(writer.Data()))
	return append(data, writer.Data()...)
}

// parse returns the records that stand at the end of a journal. It stops at one
// that is cut short, as after a kill or on a full disk.
func parse(data []byte) (records []Record) {
	index := map[int]int{}
	for len(data) >= headerSize {
		length, sum := binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		data = data[headerSize:]
		if uint64(length) > uint64(len(data)) || crc32.ChecksumIEEE(data[:length]) != sum {
			break
		}
		var record Record
		reader := codec.NewReader(data[:length])
		record.describe(reader)
		if reader.Finish() != nil {
			break
		}
		data = data[length:]
		if i, ok := index[record.number]; ok {
			records[i] = record
		} else {
			index[record.number], records = len(records), append(records, record)
		}
	}
	return slices.DeleteFunc(records, func(r Record) bool { return r.Kind == unchanged })
}

// Records returns what the run's programs have done so far, in the order in which they began it.
func (r *Run) Records() (all []Record, _ error) {
	for _, path := range r.journals() {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, parse(data)...)
	}
	all = slices.DeleteFunc(all, func(record Record) bool {
		return record.Area < 0 || record.Area >= len(r.Areas) || !roots.Within(r.Areas[record.Area].Top, record.Path)
	})
	for i := range all {
		if before := &all[i].Before; before.Kept != "" {
			before.Open = history.OpenPart(r.KeptDir(all[i].Area)+"/"+before.Kept, 0, before.Size)
		}
	}
	slices.SortStableFunc(all, func(a, b Record) int { return cmp.Compare(a.At, b.At) })
	return all, nil
}
