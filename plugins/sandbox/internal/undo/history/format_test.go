package history

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"testing"
	"time"

	"github.com/lds/lds/sdk/sdktest"
)

func sampleStep() *Step {
	return &Step{Time: time.Unix(0, 7), Tool: "tool", Summary: "make", Began: 5, Root: "/top", Ops: []Op{
		{Path: "/top/caf\xe9", Before: Holding(0o644, "old"), After: Holding(0o755, "new")},
		{Path: "/top/a", To: "/elsewhere/b", Moved: map[string]State{"": {Kind: Link, Target: "x"}}},
		{Path: "/top/d", Before: State{Kind: Folder, Mode: 0o700}, Whole: true, Inside: 3},
	}}
}

func encoded(t testing.TB, step *Step) []byte {
	var file bytes.Buffer
	_, err := encode(t.Context(), &file, step, "/top")
	sdktest.Must(t, err)
	return file.Bytes()
}

func decoded(file []byte, top string) (*Step, error) {
	return decode(bytes.NewReader(file), int64(len(file)), top)
}

func TestAStepFollowsItsCheckout(t *testing.T) {
	file := encoded(t, sampleStep())
	step, err := decoded(file, "/renamed")
	sdktest.Must(t, err)
	sdktest.Equal(t, fmt.Sprintln(step.Root, step.Ops[0].Path, step.Ops[1].To), "/renamed /renamed/caf\xe9 /elsewhere/b\n")
	before := step.Ops[0].Before
	sdktest.Equal(t, string(file[before.Offset:][:before.Size]), "old")
}

func TestAStepThatIsCutShortIsDamaged(t *testing.T) {
	file := encoded(t, sampleStep())
	for size := range file {
		if _, err := decoded(file[:size], "/top"); err == nil {
			t.Errorf("the first %d of %d bytes were taken for a step", size, len(file))
		}
	}
}

// FuzzDecode requires that a step which is accepted has clean paths and contents
// inside its file, and reads the same after it is written again.
func FuzzDecode(f *testing.F) {
	const contents = "oldnew"
	file := encoded(f, sampleStep())
	f.Add(file[len(contents):len(file)-trailerSize-crc32.Size], false)
	var first bytes.Buffer
	sdktest.Must(f, gob.NewEncoder(&first).Encode(sampleStep()))
	f.Add(first.Bytes(), true)

	f.Fuzz(func(t *testing.T, description []byte, isVersion1 bool) {
		// The checksum is added here, or the fuzzer would never get past it.
		file, format := append([]byte(contents), description...), uint32(1)
		if !isVersion1 {
			file, format = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(description)), version
		}
		file = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(file, uint64(len(contents))), format)
		step, err := decoded(file, "/top")
		if err != nil {
			return
		}
		for _, op := range step.Ops {
			for _, s := range []State{op.Before, op.After} {
				if s.Stored && (s.Offset < 0 || s.Offset+s.Size > int64(len(contents))) {
					t.Fatalf("%+v lies outside the contents", s)
				}
			}
			for suffix := range op.Moved {
				sdktest.Equal(t, filepath.Join(op.Path, suffix), filepath.Clean(op.Path)+suffix)
			}
			sdktest.Equal(t, filepath.Join("/", op.Path), op.Path)
		}
		once := encoded(t, step)
		again, err := decoded(once, "/top")
		sdktest.Must(t, err)
		sdktest.Equal(t, string(encoded(t, again)), string(once))
	})
}
