package audit

import (
	"strconv"
	"strings"
	"testing"
)

func TestTheLogIsBoundedAndAReaderMissesNothing(t *testing.T) {
	log := Open(t.TempDir())
	follower := log.NewReader()
	defer follower.Close()
	const total = 100
	for i := range total {
		if err := log.Append(Record{Tool: strconv.Itoa(i), Root: strings.Repeat("x", maxFileSize/30)}); err != nil {
			t.Fatal(err)
		}
		if got, err := follower.Read(); err != nil || len(got) != 1 || got[0].Tool != strconv.Itoa(i) {
			t.Fatalf("after record %d: %d records, %v", i, len(got), err)
		}
	}
	late := log.NewReader()
	defer late.Close()
	if got, err := late.Read(); err != nil || len(got) != 40 || got[39].Tool != "99" {
		t.Errorf("%d records, %v", len(got), err)
	}
}
