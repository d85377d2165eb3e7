package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

// A pairedCall is one job, done by a typed tool and by the command that an agent would give a shell.
type pairedCall struct {
	tool    string
	args    rig.Args
	command string
}

// A kindOfCall is what agents use a shell for, with its share of their calls in per cent. The shares were counted
// in 41,858 calls of 1,234 public transcripts; docs/performance.md names the sources.
type kindOfCall struct {
	name  string
	share float64
	calls []pairedCall
}

// kindsOfCall are the kinds that have a typed tool. The calls run in this order, each side in a project of its own.
func kindsOfCall(goRoot string) []kindOfCall {
	const reader = "csv/reader.go"
	dependency := filepath.Join(goRoot, "src/bufio/bufio.go")
	edit := func(old, replacement string) pairedCall {
		args := rig.Args{"path": reader, "old_text": old, "new_text": replacement}
		return pairedCall{"edit_file", args, fmt.Sprintf("sed -i 's/%s/%s/' %s", old, replacement, reader)}
	}
	return []kindOfCall{
		{"reading files, ls", 10, []pairedCall{
			{"read_file", rig.Args{"path": "csv/writer.go"}, "cat csv/writer.go"},
			{"read_file", rig.Args{"path": reader, "start_line": 290, "end_line": 350}, "sed -n 290,350p " + reader},
			{"list_files", rig.Args{"path": "csv"}, "ls csv"},
		}},
		{"grep", 11, []pairedCall{
			{"search_files", rig.Args{"query": "FieldsPerRecord"}, "rg -n FieldsPerRecord ."},
			{"search_files", rig.Args{"query": "ErrBareQuote", "context_lines": 2}, "rg -n -C2 ErrBareQuote ."},
			{"search_files", rig.Args{"query": "Flush", "output": "files"}, "rg -l Flush ."},
		}},
		{"finding by name", 2.3, []pairedCall{
			{"find_files", rig.Args{"pattern": "*_test.go"}, "find . -name '*_test.go'"},
		}},
		{"reading outside the project", 1.2, []pairedCall{
			{"read_file", rig.Args{"path": dependency, "start_line": 30, "end_line": 90}, "sed -n 30,90p " + dependency},
		}},
		{"lint", 2.4, []pairedCall{{"run_lint", nil, "go vet ./csv"}}},
		{"tests that pass", 9, []pairedCall{{"run_tests", nil, "go test -count=1 ./..."}}},
		{"sed -i", 1.9, []pairedCall{
			edit("r.TrimLeadingSpace {", "!r.TrimLeadingSpace {"),
			{
				"replace_in_files", rig.Args{"query": "validDelim", "replacement": "isDelimiter"},
				"sed -i s/validDelim/isDelimiter/g csv/*.go",
			},
		}},
		{"tests that fail", 9, []pairedCall{{"run_tests", nil, "go test -count=1 ./..."}}},
		{"writing, moving, deleting", 4.5, []pairedCall{
			{"write_file", rig.Args{"path": "NOTES", "content": "A note.\n"}, "echo A note. > NOTES"},
			{"move_file", rig.Args{"source": "NOTES", "destination": "TODO"}, "mv NOTES TODO"},
			{"delete_file", rig.Args{"path": "list/example_test.go"}, "rm list/example_test.go"},
		}},
		{"git reads", 11, []pairedCall{
			{"git_status", nil, "git status --short --branch"},
			{"git_diff", nil, "git diff"},
			{"git_log", rig.Args{"max_count": 10}, "git log --oneline -10"},
			{"git_show", rig.Args{"ref": "HEAD"}, "git show"},
		}},
		{"git writes", 3.7, []pairedCall{
			{"git_commit", rig.Args{"message": "Rename a function"}, "git add -A && git commit -m 'Rename a function'"},
		}},
		{"gh reads", 1.3, []pairedCall{
			{"gh_read", rig.Args{"kind": "pr", "repo": "acme/rocket"}, "gh pr list --repo acme/rocket"},
		}},
	}
}

// threePackages returns a module made of three of Go's own packages, with twelve commits.
func threePackages(b *testing.B) *rig.World {
	w := rig.New(b)
	w.FakeGitHub(`{"data":{"repository":{"pullRequests":{"totalCount":1,"nodes":[{"number":7,"state":"OPEN",
		"title":"Read quoted fields","headRefName":"quotes","createdAt":"2026-01-02T03:04:05Z","author":{"login":"a"}}]}}}}`)
	for _, pkg := range []string{"encoding/csv", "container/list", "text/tabwriter"} {
		w.Must(os.CopyFS(filepath.Join(w.Dir, filepath.Base(pkg)), os.DirFS(w.Run("go", "env", "GOROOT")+"/src/"+pkg)))
	}
	w.InitRepo(map[string]string{
		"go.mod":         "module small\n\ngo 1.26\n",
		".safe-dev.toml": "test = ['go', 'test', '-count=1', './...']\nlint = ['go', 'vet', './csv']\n",
	})
	for i := range 11 {
		w.Run("sh", "-c", fmt.Sprintf("echo Step %d is done. >> CHANGES; git add -A; git commit -qm 'Finish step %[1]d'", i))
	}
	return w
}

func BenchmarkBytes(b *testing.B) {
	ours, shell := threePackages(b), threePackages(b)
	agent := ours.Serve("--profile", "code")
	var allOurs, allTheirs, allShares float64
	for _, kind := range kindsOfCall(ours.Run("go", "env", "GOROOT")) {
		var ourBytes, theirBytes float64
		for _, call := range kind.calls {
			result := agent.Call(call.tool, call.args)
			if result.IsError {
				b.Fatalf("%s: %s", call.tool, result.Text())
			}
			for _, block := range result.Content {
				ourBytes += float64(len(block.Text)) / float64(len(kind.calls))
			}
			printed := shell.Try(shell.Command("sh", "-c", call.command))
			theirBytes += float64(len(printed.Stdout+printed.Stderr)) / float64(len(kind.calls))
		}
		fmt.Printf("%-28s %6.0f bytes a call, and %6.0f from the shell\n", kind.name, ourBytes, theirBytes)
		allOurs += kind.share * ourBytes
		allTheirs += kind.share * theirBytes
		allShares += kind.share
	}
	report("A result in the `code` profile, weighted by what agents do", "the shell's output", 1.1, "bytes",
		allOurs/allShares, allTheirs/allShares)
}
