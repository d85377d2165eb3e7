package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// undoReply has the fields of all that `lds undo --json` prints.
type undoReply struct {
	ID, Plan, Undone string
	Error            struct{ Code string }
}

func undoJSON(t *testing.T, h *sdktest.Host, arguments ...string) (reply undoReply) {
	t.Helper()
	stdout, _, _ := h.Command("undo", append(arguments, "--json")...)
	sdktest.Must(t, json.Unmarshal([]byte(stdout), &reply))
	return reply
}

func TestTheListSaysWhichStepsAreUndone(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a", "b": "b"})
	run := sh(t, h, "echo 1 > a; echo 2 > b").SnapshotID
	standings := func() string {
		var list struct{ Steps []undoReply }
		sdktest.Must(t, json.Unmarshal([]byte(undoOK(t, h, "--json", "--agent", h.Session().Owner)), &list))
		return fmt.Sprint(list.Steps[len(list.Steps)-1].Undone, " ", undoJSON(t, h, "show", run).Undone)
	}
	equal(t, standings(), "no no")
	part := undoJSON(t, h, run, "a").ID
	equal(t, standings(), "partly partly")
	undoOK(t, h, part)
	equal(t, standings(), "no no")
	rollBackWhole(h, run)
	equal(t, standings(), "yes yes")
	sdktest.Contains(t, undoOK(t, h, "--brief"), "(and 1 more) [undone]")
	undoOK(t, h, "last")
	equal(t, standings(), "no no")
}

func TestAPlanIsCarriedOutOnceAndOnlyAsShown(t *testing.T) {
	for _, flags := range [][]string{nil, {"--since"}} {
		h := newRepo(t, fileSet{"a": "a"})
		request := append(flags, sh(t, h, "echo 1 > a; mkdir d; echo > d/new").SnapshotID, "--force")
		plan := func() string { return "--if-plan=" + undoJSON(t, h, append(request, "--dry-run")...).Plan }
		isStale := func(plan, content string) {
			t.Helper()
			equal(t, undoJSON(t, h, append(request, plan)...).Error.Code, "stale")
			equal(t, sdktest.ReadFile(t, h.Root(), "a"), content)
		}
		early := plan()
		sdktest.WriteFiles(t, h.Root(), fileSet{"a": "saved"})
		isStale(early, "saved")

		shown := plan()
		done := undoJSON(t, h, append(request, shown)...).ID
		isStale(shown, "a")
		undoOK(t, h, done)
		isStale(shown, "saved")
	}
}

func TestEveryFailureOfUndoIsJSON(t *testing.T) {
	h := newRepo(t, nil)
	for _, arguments := range [][]string{{"--nope"}, {"-n", "0"}, {"show"}, {"last", "--if-plan="}, {"--before", "x"}} {
		equal(t, []any{arguments, undoJSON(t, h, arguments...).Error.Code}, []any{arguments, "invalid_argument"})
	}
}

func TestUndoPrintsNoSecret(t *testing.T) {
	h := newRepo(t, fileSet{".gitignore": ".env*\n"})
	long := strings.Repeat("Zq81", 200)
	sdktest.WriteFiles(t, h.Root(), fileSet{
		".env":       "PORT=3000\nAPI_KEY=Zq81-rotated-7f3a\nJWT_SECRET=" + long + "\nDB_PASS=postgres\n",
		".env.local": "TOKEN=Zq81-current-55aa\n",
	})
	ids := []string{
		sh(t, h, "echo API_KEY=Zq81-second-91cd > .env").SnapshotID,
		sh(t, h, "cat .env .env.local > copy.txt; rm .env").SnapshotID,
		sh(t, h, "echo Zq81-current-55aa > typed.txt").SnapshotID,
	}
	outputs := []string{undoOK(t, h), undoOK(t, h, "--json"), undoOK(t, h, "--since", "1h", "--dry-run")}
	for _, id := range ids {
		outputs = append(outputs, undoOK(t, h, "show", id), undoOK(t, h, "show", id, "--json"))
	}
	printed := strings.Join(outputs, "")
	sdktest.Contains(t, printed, "-PORT=3000", "-API_KEY=[masked:API_KEY]", "+API_KEY=[masked:API_KEY]", "+[masked:TOKEN]")
	if strings.Contains(printed, "Zq81") || strings.Contains(printed, "postgres") {
		t.Errorf("a secret is shown:\n%s", printed)
	}
}

func TestGoingBackPassesOverWhatTheOperatorHasUndone(t *testing.T) {
	h := newRepo(t, fileSet{"a": "0"})
	h.OK("edit_file", replacing("a", "0", "1"))
	second := idOf(h, "edit_file", replacing("a", "1", "2"))
	h.OK("edit_file", replacing("a", "2", "3"))
	undoOK(t, h, "--since", second)
	undoOK(t, h, "--since", "1h", "--agent", h.Session().Owner)
	equal(t, sdktest.ReadFile(t, h.Root(), "a"), "0")
}
