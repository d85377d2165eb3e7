package queue

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func newQueue(t *testing.T) (*Queue, string) {
	q := &Queue{Dir: t.TempDir(), Alive: func(owner string) bool { return owner == "live" }}
	test, err := q.Add(t.Context(), Definition{Name: "A test", URL: "http://localhost/", Steps: []Step{{Action: "wait"}}})
	sdktest.Must(t, err)
	return q, test.ID
}

func second[T any](_ T, err error) error { return err }

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if err == nil || sdk.AsError(err).Code != code {
		t.Fatalf("want %s, got %v", code, err)
	}
}

// Each move is stopped after each of its steps, as a kill would stop it.
func TestAnInterruptedMoveLeavesOneState(t *testing.T) {
	claim := func(q *Queue, id string) error { return second(q.Claim(t.Context(), id, "me")) }
	complete := func(q *Queue, id string) error {
		return second(q.Complete(t.Context(), id, "me", Outcome{Result: Passed}))
	}
	reset := func(q *Queue, id string) error { return second(q.Reset(t.Context(), id)) }
	for name, moves := range map[string][]func(*Queue, string) error{
		"claim": {claim}, "complete": {claim, complete}, "reset a claim": {claim, reset},
		"reset a result": {claim, complete, reset},
	} {
		for stopAt := 1; stopAt <= 4; stopAt++ {
			t.Run(fmt.Sprint(name, " ", stopAt), func(t *testing.T) {
				t.Parallel()
				q, id := newQueue(t)
				for _, move := range moves[:len(moves)-1] {
					sdktest.Must(t, move(q, id))
				}
				dying, steps, dead := *q, 0, make(chan struct{})
				dying.afterStep = func() {
					steps++
					if steps == stopAt {
						runtime.Goexit()
					}
				}
				go func() {
					defer close(dead)
					_ = moves[len(moves)-1](&dying, id)
				}()
				<-dead

				var seen []State
				for _, state := range states {
					list, err := q.List(t.Context(), state)
					sdktest.Must(t, err)
					for range list.Tests {
						seen = append(seen, state)
					}
				}
				if len(seen) != 1 {
					t.Fatalf("the test is in %v", seen)
				}
				sdktest.Must(t, q.Recover(t.Context()))
				if files, _ := filepath.Glob(q.Dir + "/*/*.json*"); len(files) != 1 || files[0] != q.path(seen[0], id+atRest) {
					t.Fatalf("it was in %s, and after recovery the files are %v", seen[0], files)
				}
				if seen[0] != Pending {
					sdktest.Must(t, reset(q, id))
				}
				sdktest.Must(t, claim(q, id))
				sdktest.Must(t, complete(q, id))
				if files, _ := filepath.Glob(q.Dir + "/*/*"); len(files) != 2+len(states) { // each has a .gitignore
					t.Errorf("left over: %v", files)
				}
			})
		}
	}
}

func TestAStrandedClaimCanBeCompleted(t *testing.T) {
	t.Parallel()
	q, id := newQueue(t)
	test, err := q.Claim(t.Context(), id, "me")
	sdktest.Must(t, err)
	sdktest.Must(t, os.Rename(test.file, q.path(InProgress, id+completing)))
	sdktest.Must(t, second(q.Complete(t.Context(), id, "me", Outcome{Result: Failed})))
}

func TestReaping(t *testing.T) {
	t.Parallel()
	q, id := newQueue(t)
	ctx, file := t.Context(), q.path(InProgress, id+atRest)
	age := func() { sdktest.Must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour))) }
	reap := func(what string, want bool) {
		t.Helper()
		if got, err := q.Reap(ctx, id, time.Minute); err != nil || got != want {
			t.Fatalf("%s: reaped is %v, %v", what, got, err)
		}
	}
	sdktest.Must(t, second(q.Claim(ctx, id, "slow")))
	age()
	sdktest.Must(t, q.Heartbeat(id, "slow"))
	reap("after a heartbeat", false)
	age()
	reap("silent", true)
	wantCode(t, q.Heartbeat(id, "slow"), CodeClaimLost)

	sdktest.Must(t, second(q.Claim(ctx, id, "live")))
	age()
	reap("a live owner", false)
	wantCode(t, second(q.Complete(ctx, id, "slow", Outcome{})), CodeClaimLost)
	wantCode(t, q.GiveBack(ctx, id, "slow", false), CodeClaimLost)
	wantCode(t, second(q.Complete(ctx, id, "stranger", Outcome{})), CodeAlreadyClaimed)

	// The bridge resets and claims it, and leaves our record as it was.
	o := members([]byte(sdktest.ReadFile(t, file)))
	o.set("claimed_at", "2020-01-01T00:00:00.000Z")
	sdktest.Must(t, os.WriteFile(file, o.indented(), 0o644))
	wantCode(t, second(q.Complete(ctx, id, "live", Outcome{})), CodeClaimLost)
	reap("an old claim of the bridge's", true)

	sdktest.Must(t, os.Rename(q.path(Pending, id+atRest), file))
	reap("a claim being written", false)
	age()
	reap("a claim that was never written", true)
}

func FuzzParse(f *testing.F) {
	f.Add(
		`{"name":"a","x":[1,{"y":null}],"steps":[{"action":"type","target":"password","value":12345},null],` +
			`"step_results":[{"step_index":9,"z":1}]}`,
	)
	f.Fuzz(func(t *testing.T, text string) {
		test, err := parse([]byte(text))
		if err != nil {
			return
		}
		var before, after any
		if json.Unmarshal(test.raw, &before) == nil &&
			(json.Unmarshal([]byte(test.JSON()), &after) != nil || !reflect.DeepEqual(before, after)) {
			t.Errorf("%s became %s", text, test.JSON())
		}
		test.State = Results
		if !json.Valid([]byte(test.ForReaders().JSON())) {
			t.Errorf("not JSON: %s", test.ForReaders().JSON())
		}
	})
}
