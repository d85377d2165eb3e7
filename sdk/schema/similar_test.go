package schema

import (
	"strings"
	"testing"
)

func TestAHintIsAMisspellingOrNothing(t *testing.T) {
	known := strings.Fields("path end_line start_line dry_run git_reset git_status git_push git_log max_results" +
		" timeout_seconds")
	for word, want := range map[string]string{
		"paths": "path", "dryRun": "dry_run", "git_stauts": "git_status", "GIT-LOG": "git_log", "max_reslt": "",
		"max_result": "max_results", "working_dir": "", "git_revert": "", "git_pull": "", "git_tag": "", "line": "",
		"dry": "dry_run", "Start": "start_line", "git": "", "max_res": "", "timeout_secs": "timeout_seconds",
		"timeout_ms": "",
	} {
		if got := Similar(word, known); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestTheStringNullIsAValueWhereItCanBeOne(t *testing.T) {
	s, _ := For[struct {
		Paths []string `json:"paths,omitempty"`
		Lines []int    `json:"lines,omitempty"`
		Count int      `json:"count,omitempty"`
	}]()
	clean, _ := s.Check([]byte(`{"paths":"null","lines":"null","count":"null"}`))
	if string(clean) != `{"paths":["null"]}` {
		t.Errorf("got %s", clean)
	}
}
