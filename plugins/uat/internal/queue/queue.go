// Package queue keeps browser tests as files, in a folder for each state.
//
// Processes of lds take turns through a lock. local-dev-bridge-mcp may share
// the folder and knows nothing of that lock, so each move also begins with the
// rename that the bridge uses to pick one winner.
//
// Of those who race for a test, one wins, and only that one completes it. A test may have 4 MiB, a result 16 and a
// screenshot 5.
//
// A typed value is a password if it went into a password field, or its step speaks of a password, secret, token or
// PIN. It is hidden in results, names and tags, however a page escapes it, and so is a login or a token in a web
// address. Ids, Markdown pages, reports, the worker's log and read-only callers go without every typed value, but
// for a user name, an email address, and one that the worker saw go into a plain field. One of under four
// characters is hidden only as the step's value. A test's JSON file keeps them all, since the test is run from it.
package queue

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/store"
)

// The error codes of the queue.
const (
	CodeInvalidID        = "invalid_test_id"
	CodeCorrupt          = "corrupt_queue_file"
	CodeAlreadyPending   = "already_pending"
	CodeAlreadyClaimed   = "already_claimed"
	CodeAlreadyCompleted = "already_completed"
	CodeNotClaimed       = "not_claimed"
	CodeClaimLost        = "claim_lost"
)

// A State is the name of the folder that holds a test.
type State string

// The states. Only people move tests to Archive.
const (
	Pending    State = "pending"
	InProgress State = "in-progress"
	Results    State = "results"
	Archive    State = "archive"
)

var states = []State{Pending, InProgress, Results, Archive}

// A Queue is a folder of tests, which need not exist yet. It is safe for concurrent use.
type Queue struct {
	Dir string
	// Alive reports whether the owner of a claim still runs.
	Alive func(owner string) bool

	// afterStep is called between the steps of a move, where tests stop it.
	afterStep func()
}

// Open returns the queue that UAT_DIR names.
func Open(s sdk.Settings) (*Queue, error) {
	dir, err := ExpandPath(cmp.Or(os.Getenv("UAT_DIR"), "~/Projects/uat-queue"))
	if err != nil {
		return nil, sdk.Errorf(sdk.CodeInvalidConfig, "set UAT_DIR to the queue's absolute path: %w", err)
	}
	alive := func(owner string) bool { return !strings.ContainsAny(owner, "/\x00") && claims.Live(s.StateDir, owner) }
	return &Queue{Dir: dir, Alive: alive}, nil
}

// ExpandPath makes the path in a variable absolute. A leading ~ is the home folder.
func ExpandPath(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return filepath.Abs(path)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err
}

// CheckID refuses an id that is not safe as a file name.
func CheckID(id string) error {
	foreign := func(r rune) bool { return r != '-' && r != '_' && !alphanumeric(r) }
	if id == "" || len(id) > 100 || strings.ContainsFunc(id, foreign) {
		return fault(CodeInvalidID, clip.Line(id, 200), "is not a test id, which has 1 to 100 of a-z, 0-9, _ and -")
	}
	return nil
}

func alphanumeric(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }

// fault returns an error about a test, whose message begins with its id.
func fault(code, id, format string, args ...any) error {
	return sdk.Errorf(code, "%q "+format, append([]any{id}, args...)...).WithDetails(struct {
		ID string `json:"test_id"`
	}{id})
}

func (q *Queue) path(state State, name string) string {
	return filepath.Join(q.Dir, string(state), name)
}

// lock makes the folders, and waits for this process's turn to change them.
func (q *Queue) lock(ctx context.Context) (unlock func(), err error) {
	for _, state := range states {
		if err := makePrivateFolder(q.path(state, "")); err != nil {
			return nil, err
		}
	}
	return store.Lock(ctx, filepath.Join(q.Dir, ".queue.lock"))
}

func (q *Queue) step() {
	if q.afterStep != nil {
		q.afterStep()
	}
}
