package private

import (
	"reflect"
	"strings"
	"testing"
)

const sampleLog = "c1 p1\x00\n:040000 040000 t0 t1 M\x00src\x00:100644 000000 b0 00 D\x00src/a b\x00" +
	"c2 p1 p2\x00\x00::100644 100644 120000 b1 b2 b3 MM\x00:link\x00"

func TestParseChanges(t *testing.T) {
	commits, ok := parseChanges(sampleLog)
	want := []newCommit{
		{"c1", []string{"p1"}, []treeChange{{"src", folderMode, "t1", true}, {"src/a b", deletedMode, "00", false}}},
		{"c2", []string{"p1", "p2"}, []treeChange{{":link", linkMode, "b3", false}}},
	}
	if !ok || !reflect.DeepEqual(commits, want) {
		t.Errorf("got %v, %v; want %v", commits, ok, want)
	}
}

func FuzzParseChanges(f *testing.F) {
	f.Add(sampleLog)
	f.Fuzz(func(t *testing.T, log string) {
		commits, _ := parseChanges(log)
		for _, c := range commits {
			for _, change := range c.changes {
				if !strings.Contains(log, "\x00"+change.path) {
					t.Errorf("%q is no path of the log", change.path)
				}
			}
		}
	})
}
